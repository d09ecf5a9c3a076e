#include "idx.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

enum { TYPE_UNSIGNED_BYTE = 0x08, FIRST_READ_BYTES = 1 << 16 };

__attribute__((format(printf, 2, 3))) static bool refuse(char *error, const char *format, ...) {
    va_list values;
    va_start(values, format);
    vsnprintf(error, IDX_ERROR_BYTES, format, values);
    va_end(values);
    return false;
}

/* False, with the cause, if reading stopped for another reason than the end of the file. */
static bool check_stream(gzFile file, char *error) {
    int code = Z_OK;
    gzerror(file, &code);
    if (code == Z_OK) return true;
    if (code == Z_ERRNO) return refuse(error, "%s", strerror(errno));
    if (code == Z_MEM_ERROR) return refuse(error, "out of memory");
    return refuse(error, "its gzip data is %s", code == Z_BUF_ERROR ? "truncated" : "damaged");
}

static bool read_header_word(gzFile file, uint8_t word[4], char *error) {
    if (gzread(file, word, 4) == 4) return true;
    return check_stream(file, error) && refuse(error, "it is truncated inside its header");
}

static bool read_header(gzFile file, idx_array *array, char *error) {
    uint8_t magic[4], word[4];
    if (!read_header_word(file, magic, error)) return false;
    if (magic[0] != 0 || magic[1] != 0 || magic[3] == 0)
        return refuse(error, "it is not an IDX file (it starts %02x %02x %02x %02x, not 00 00 08)",
                      magic[0], magic[1], magic[2], magic[3]);
    if (magic[2] != TYPE_UNSIGNED_BYTE)
        return refuse(error, "its elements have IDX type 0x%02x, not unsigned bytes (0x08)",
                      magic[2]);

    uint64_t bytes = 1;
    for (int dimension = 0; dimension < magic[3]; dimension++) {
        if (!read_header_word(file, word, error)) return false;
        uint32_t size = 0;
        for (int i = 0; i < 4; i++) size = size << 8 | word[i];
        if (dimension == 0) array->items = size;
        bytes *= size;
        if (bytes == 0) return refuse(error, "it is empty: its header gives a size of 0");
        if (bytes > IDX_MOST_BYTES)
            return refuse(error, "its header promises more than the limit of 4 GiB");
    }
    array->item_bytes = bytes / array->items;
    return true;
}

static bool read_elements(gzFile file, idx_array *array, char *error) {
    size_t promised = array->items * array->item_bytes, held = 0;
    while (held < promised) {
        size_t room = 2 * held + FIRST_READ_BYTES;
        if (room > promised) room = promised;
        uint8_t *grown = realloc(array->bytes, room);
        if (!grown) return refuse(error, "out of memory for its %zu bytes", promised);
        array->bytes = grown;
        held += gzfread(grown + held, 1, room - held, file);
        if (held < room)
            return check_stream(file, error) &&
                   refuse(error, "it is truncated: its header promises %zu bytes, and %zu follow",
                          promised, held);
    }
    /* Reading on to the end also makes zlib check the CRC. */
    if (gzgetc(file) != -1)
        return refuse(error, "it holds more than the %zu bytes that its header promises", promised);
    return check_stream(file, error);
}

bool idx_read(const char *path, idx_array *array, char error[IDX_ERROR_BYTES]) {
    *array = (idx_array){0};
    gzFile file = gzopen(path, "rb");
    if (!file) return refuse(error, "%s", strerror(errno));
    bool whole = read_header(file, array, error) && read_elements(file, array, error);
    gzclose(file);
    if (!whole) {
        free(array->bytes);
        *array = (idx_array){0};
    }
    return whole;
}
