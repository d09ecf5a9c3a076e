#include "safetensors.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <limits.h>
#include <stdarg.h>
#include <string.h>
#include <strings.h>

#include "cli.h"
#include "text.h"

bool safetensors_is_named(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".safetensors") == 0;
}

__attribute__((format(printf, 2, 3))) static bool refuse(safetensors_reader *reader,
                                                         const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(reader->shapes.error, sizeof reader->shapes.error, format, values);
    va_end(values);
    /* The message quotes the file, whose control characters would drive a terminal. */
    for (char *c = reader->shapes.error; *c; c++)
        if (iscntrl((unsigned char)*c)) *c = ' ';
    return false;
}

static bool add_tensor(safetensors_reader *reader, const char *name, json_t *tensor) {
    shape_list *list = &reader->shapes;
    const char *type = json_string_value(json_object_get(tensor, "dtype"));
    json_t *shape = json_object_get(tensor, "shape");
    if (!type || !json_is_array(shape))
        return refuse(reader, "tensor \"%.80s\" lacks a dtype or a shape", name);
    if (json_object_get(reader->seen, name))
        return refuse(reader, "tensor \"%.80s\" is in an earlier file too", name);
    json_object_set_new(reader->seen, name, json_null());

    uint64_t count = 1;
    for (size_t i = 0; i < json_array_size(shape); i++) {
        json_int_t size = json_integer_value(json_array_get(shape, i));
        if (!json_is_integer(json_array_get(shape, i)) || size < 0)
            return refuse(reader, "the shape of tensor \"%.80s\" is not a list of whole numbers",
                          name);
        if (count && (uint64_t)size > SHAPES_MAX_PARAMS / count)
            return refuse(reader, "more than 2^44 parameters");
        count *= (uint64_t)size;
    }
    bool is_float = type[0] == 'F' || strcmp(type, "BF16") == 0;
    reader->left_out += !is_float;
    if (!is_float || count == 0) return true;
    if (count > SHAPES_MAX_PARAMS - list->params)
        return refuse(reader, "more than 2^44 parameters");
    if (list->tensor_count == SHAPES_MAX_TENSORS)
        return refuse(reader, "more than %d tensors", SHAPES_MAX_TENSORS);
    list->counts = cli_make_room(list->counts, list->tensor_count, &reader->capacity, sizeof count);
    list->counts[list->tensor_count++] = count;
    list->params += count;
    return true;
}

/* The header is JSON, after its length as 8 bytes with the lowest first. NULL on a failure. */
static json_t *read_header(safetensors_reader *reader, FILE *in) {
    unsigned char length[8] = {0};
    bool has_length = fread(length, 1, sizeof length, in) == sizeof length;
    uint64_t bytes = 0;
    for (size_t i = sizeof length; i-- > 0;) bytes = bytes << 8 | length[i];
    if (!has_length || bytes > SAFETENSORS_MAX_HEADER_BYTES) {
        refuse(
            reader, "%s",
            !has_length ? "the file is cut off before its header"
            : memcmp(length, "version ", sizeof length) == 0
                ? "this is a Git LFS pointer: fetch the file with git lfs pull"
                : "its header claims over 100 MB, which is the limit: is this a safetensors file?");
        return NULL;
    }
    char *text = cli_allocate(bytes, 1);
    size_t found = fread(text, 1, bytes, in);
    json_error_t error;
    json_t *header =
        found == bytes ? json_loadb(text, bytes, JSON_REJECT_DUPLICATES, &error) : NULL;
    free(text);
    if (found < bytes)
        refuse(reader, "the file is cut off: its header has %zu of %" PRIu64 " bytes", found,
               bytes);
    else if (!header)
        refuse(reader, "its header is not JSON: %s", error.text);
    return header;
}

bool safetensors_read(safetensors_reader *reader, FILE *in) {
    if (!reader->seen) reader->seen = json_object();
    json_t *header = read_header(reader, in), *tensor = NULL;
    bool is_read =
        header && (json_is_object(header) || refuse(reader, "its header is not a JSON object"));
    const char *name = NULL;
    json_object_foreach(header, name, tensor) is_read =
        is_read && (strcmp(name, "__metadata__") == 0 || add_tensor(reader, name, tensor));
    json_decref(header);
    return is_read;
}

void safetensors_free(safetensors_reader *reader) {
    json_decref(reader->seen);
    free(reader->shapes.counts);
}

static void read_file(safetensors_reader *reader, const char *path) {
    const char *name = NULL;
    FILE *in = cli_open_input(path, &name);
    if (!safetensors_read(reader, in))
        cli_exit(CLI_BAD_INPUT, "%s: %s", path, reader->shapes.error);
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

shape_list safetensors_load(const char *path, bool is_folder) {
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
