/* Stands in for libFuzzer in an ordinary build: runs a target on each file of a folder. */
#include <glob.h>
#include <unistd.h>

#include "fuzz.h"

int main(int count, char **arguments) {
    static uint8_t data[1 << 20];
    glob_t files;
    REQUIRE(count == 2 && chdir(arguments[1]) == 0 && glob("*", 0, NULL, &files) == 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        fprintf(stderr, "%s\n", files.gl_pathv[i]);
        FILE *in = fopen(files.gl_pathv[i], "rb");
        REQUIRE(in);
        size_t size = fread(data, 1, sizeof data, in);
        REQUIRE(feof(in));
        fclose(in);
        LLVMFuzzerTestOneInput(data, size);
    }
    globfree(&files);
    return 0;
}
