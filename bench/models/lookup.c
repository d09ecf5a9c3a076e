/* From the name of a model to its tensors. */
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>

#include "built_in.h"
#include "cli.h"
#include "safetensors.h"

/* The last name in the path, unless its rows would then pass for those of a built-in workload. Most
 * models' files have one and the same name, so there the folder's is taken. */
static short_text label_of(const char *path, bool is_folder) {
    const char *slash = strrchr(path, '/'), *name = slash ? slash + 1 : path;
    char folder[PATH_MAX], whole[PATH_MAX];
    bool takes_folder = is_folder || strcmp(name, "model.safetensors") == 0;
    snprintf(folder, sizeof folder, "%.*s/.",
             (int)(is_folder ? strlen(path) : (size_t)(name - path)), path);
    if (takes_folder && realpath(is_folder || slash ? folder : ".", whole) && whole[1])
        name = strrchr(whole, '/') + 1;
    bool is_taken = strcasecmp(name, "flat") == 0 || built_in_find(name);
    return text_format("%s%s", is_taken ? "./" : "", name);
}

/* Returns the label. */
static short_text read_model(const char *option, const char *name, workload *model) {
    struct stat status;
    FILE *in = fopen(name, "r");
    if (!in || fstat(fileno(in), &status) != 0) {
        const char *cause = strerror(errno);
        short_text names = {""};
        for (size_t i = 0; built_in_name(i); i++) text_list_add(&names, built_in_name(i));
        cli_exit(CLI_BAD_INPUT, "%s %s is neither a model (%s) nor a file: %s", option, name,
                 names.text, cause);
    }
    bool is_folder = S_ISDIR(status.st_mode);
    short_text fault = {""};
    if (is_folder || safetensors_is_named(name))
        *model = safetensors_load(name, is_folder);
    else
        fault = shapes_read(in, model);
    if (*fault.text) cli_exit(CLI_BAD_INPUT, "%s:%s", name, fault.text);
    fclose(in);
    return label_of(name, is_folder);
}

workload workload_model(const char *option, const char *name) {
    workload model = {0};
    const built_in *known = built_in_find(name);
    if (known) known->build(&model);
    short_text label = known ? text_format("%s", known->name) : read_model(option, name, &model);
    snprintf(model.label, sizeof model.label, "%.255s", label.text);
    model.is_model = true;
    return model;
}
