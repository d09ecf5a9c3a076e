#include "workload.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "built_in.h"
#include "cli.h"
#include "safetensors.h"
#include "text.h"

workload workload_flat(uint64_t params) {
    workload flat = {.counts = cli_allocate(1, sizeof params), .tensor_count = 1, .params = params};
    *flat.counts = params;
    snprintf(flat.label, sizeof flat.label, "%.32s", text_size(params).text);
    return flat;
}

static workload model_of(shape_list list, const char *label) {
    workload model = {.is_model = true,
                      .counts = list.counts,
                      .tensor_count = list.tensor_count,
                      .params = list.params};
    snprintf(model.label, sizeof model.label, "%.255s", label);
    return model;
}

bool workload_exists(const char *name) { return built_in_find(name) || access(name, F_OK) == 0; }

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

workload workload_model(const char *option, const char *name) {
    shape_list list = {0};
    const built_in *known = built_in_find(name);
    if (known) {
        known->build(&list);
        return model_of(list, known->name);
    }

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
    if (is_folder || safetensors_is_named(name))
        list = safetensors_load(name, is_folder);
    else if (!shapes_read(in, &list))
        cli_exit(CLI_BAD_INPUT, "%s:%zu: %s", name, list.line, list.error);
    fclose(in);
    return model_of(list, label_of(name, is_folder).text);
}
