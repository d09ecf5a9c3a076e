#include "safetensors.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

#include "cli.h"

bool safetensors_is_named(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".safetensors") == 0;
}

static short_text add_tensor(safetensors_reader *reader, const char *name, json_t *tensor) {
    const char *type = json_string_value(json_object_get(tensor, "dtype"));
    json_t *shape = json_object_get(tensor, "shape");
    if (!type || !json_is_array(shape))
        return text_format("tensor \"%.80s\" lacks a dtype or a shape", name);
    if (json_object_get(reader->seen, name))
        return text_format("tensor \"%.80s\" is in an earlier file too", name);
    json_object_set_new(reader->seen, name, json_null());

    uint64_t count = 1;
    for (size_t i = 0; i < json_array_size(shape); i++) {
        json_int_t size = json_integer_value(json_array_get(shape, i));
        if (!json_is_integer(json_array_get(shape, i)) || size < 0)
            return text_format("the shape of tensor \"%.80s\" is not a list of whole numbers",
                               name);
        if (count && (uint64_t)size > WORKLOAD_MAX_PARAMS / count)
            return text_format("more than 2^44 parameters");
        count *= (uint64_t)size;
    }
    bool is_float = type[0] == 'F' || strcmp(type, "BF16") == 0;
    reader->left_out += !is_float;
    const char *limit = is_float ? workload_add(&reader->shapes, count, 1) : NULL;
    return text_format("%s", limit ? limit : "");
}

/* The header is JSON, after its length as 8 bytes with the lowest first. */
static short_text read_header(FILE *in, json_t **header) {
    unsigned char length[8];
    if (fread(length, sizeof length, 1, in) != 1)
        return text_format("the file is cut off before its header");
    if (memcmp(length, "version ", sizeof length) == 0)
        return text_format("this is a Git LFS pointer: fetch the file with git lfs pull");
    uint64_t bytes = 0;
    for (size_t i = sizeof length; i-- > 0;) bytes = bytes << 8 | length[i];
    if (bytes > SAFETENSORS_MAX_HEADER_BYTES)
        return text_format(
            "its header claims over 100 MB, which is the limit: is this a safetensors file?");
    char *text = cli_allocate(bytes, 1);
    size_t found = fread(text, 1, bytes, in);
    json_error_t error;
    *header = json_loadb(text, found, JSON_REJECT_DUPLICATES, &error);
    free(text);
    if (found < bytes)
        return text_format("the file is cut off: its header has %zu of %" PRIu64 " bytes", found,
                           bytes);
    if (!*header) return text_format("its header is not JSON: %s", error.text);
    return text_format("%s", json_is_object(*header) ? "" : "its header is not a JSON object");
}

short_text safetensors_read(safetensors_reader *reader, FILE *in) {
    if (!reader->seen) reader->seen = json_object();
    json_t *header = NULL, *tensor = NULL;
    const char *name = NULL;
    short_text fault = read_header(in, &header);
    json_object_foreach(header, name, tensor) {
        if (!*fault.text && strcmp(name, "__metadata__") != 0)
            fault = add_tensor(reader, name, tensor);
    }
    json_decref(header);
    return fault;
}

static void read_file(safetensors_reader *reader, const char *path) {
    const char *name = NULL;
    FILE *in = cli_open_input(path, &name);
    short_text fault = safetensors_read(reader, in);
    if (*fault.text) cli_exit(CLI_BAD_INPUT, "%s: %s", path, fault.text);
    fclose(in);
}

static int is_model_file(const struct dirent *entry) {
    return entry->d_name[0] != '.' && safetensors_is_named(entry->d_name);
}

/* 4 for model-00001-of-00004.safetensors; 0 for a name without such a count. */
static unsigned long shards_announced(const struct dirent *entry) {
    const char *of = strstr(entry->d_name, "-of-");
    return of && of > entry->d_name && isdigit((unsigned char)of[-1])
               ? strtoul(of + strlen("-of-"), NULL, 10)
               : 0;
}

/* Beside numbered shards, other files are the same model again, or an adapter for it. */
static void read_folder(safetensors_reader *reader, const char *folder) {
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_model_file, alphasort);
    if (count <= 0)
        cli_exit(CLI_BAD_INPUT, "%s: %s", folder,
                 count ? strerror(errno) : "the folder has no .safetensors file");
    unsigned long shards = 0;
    for (int i = 0; i < count; i++) shards += shards_announced(entries[i]) > 0;
    for (int i = 0; i < count; i++) {
        unsigned long announced = shards_announced(entries[i]);
        char path[2 * PATH_MAX];
        snprintf(path, sizeof path, "%s/%s", folder, entries[i]->d_name);
        if (announced && announced != shards)
            cli_exit(CLI_BAD_INPUT, "%s is one of %lu shards, but the folder has %lu", path,
                     announced, shards);
        if (announced == shards) read_file(reader, path);
        free(entries[i]);
    }
    free(entries);
}

workload safetensors_load(const char *path, bool is_folder) {
    safetensors_reader reader = {0};
    (is_folder ? read_folder : read_file)(&reader, path);
    if (reader.shapes.tensor_count == 0)
        cli_exit(CLI_BAD_INPUT, "%s has no tensor of floating-point numbers", path);
    if (reader.left_out)
        cli_error("%s: leaving out %s of integers, which no optimizer steps", path,
                  text_count(reader.left_out, "tensor").text);
    json_decref(reader.seen);
    return reader.shapes;
}
