#include "cases/contender.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>

#include "cli.h"

contender contender_variant(gradstep_variant variant) {
    return (contender){CONTENDER_VARIANT, gradstep_variant_name(variant), NULL, variant};
}

static bool is_good_name(const char *name) {
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_.";
    if (!name || !*name || strlen(name) > 31 || name[strspn(name, allowed)]) return false;
    for (gradstep_variant variant = 0; gradstep_variant_name(variant); variant++)
        if (strcmp(name, gradstep_variant_name(variant)) == 0) return false;
    return strcmp(name, "ceiling") != 0;
}

contender contender_load(const char *path) {
    /* Given a bare name, dlopen would search the system's libraries. */
    char file[PATH_MAX];
    snprintf(file, sizeof file, "%s%s", strchr(path, '/') ? "" : "./", path);
    void *library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (!library) cli_exit(CLI_BAD_INPUT, "cannot load the plugin %s: %s", path, dlerror());

    const gradstep_plugin *(*entry)(void) = NULL;
    void *symbol = dlsym(library, "gradstep_plugin_entry");
    memcpy(&entry, &symbol, sizeof entry);
    const gradstep_plugin *calls = entry ? entry() : NULL;
    if (!calls)
        cli_exit(CLI_BAD_INPUT, "%s is not a plugin: it has no working gradstep_plugin_entry",
                 path);
    if (calls->version != GRADSTEP_PLUGIN_VERSION)
        cli_exit(CLI_BAD_INPUT,
                 "%s is a plugin of version %u, and this program takes version %d: rebuild it",
                 path, (unsigned)calls->version, GRADSTEP_PLUGIN_VERSION);
    if (!calls->create || !calls->step || !calls->destroy)
        cli_exit(CLI_BAD_INPUT, "the plugin %s lacks create, step or destroy", path);
    if (!is_good_name(calls->name))
        cli_exit(CLI_BAD_INPUT,
                 "the plugin %s needs a name of its own: 1 to 31 letters, digits, '-', '_' or '.'",
                 path);
    return (contender){CONTENDER_PLUGIN, calls->name, calls, GRADSTEP_VARIANT_AUTO};
}
