#include "output_file.h"

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"

static bool refuse(const output_file *file) {
    cli_error("cannot write %s: %s", file->stream == stdout ? "to standard output" : file->path,
              strerror(errno));
    return false;
}

/* In the target's folder, since only there is a rename atomic. Returns a descriptor, or -1. */
static int create_beside(const char *target, char name[PATH_MAX]) {
    const char *slash = strrchr(target, '/');
    int folder_length = slash ? (int)(slash + 1 - target) : 0;
    if (snprintf(name, PATH_MAX, "%.*s.gradstep-XXXXXX", folder_length, target) < PATH_MAX)
        return mkstemp(name);
    errno = ENAMETOOLONG;
    return -1;
}

static bool can_create_beside(const char *target) {
    char name[PATH_MAX];
    int descriptor = create_beside(target, name);
    return descriptor >= 0 && close(descriptor) == 0 && unlink(name) == 0;
}

static bool is_standard_output(const struct stat *status) {
    struct stat standard;
    return fstat(STDOUT_FILENO, &standard) == 0 && standard.st_dev == status->st_dev &&
           standard.st_ino == status->st_ino;
}

bool output_file_open(output_file *file, const char *path) {
    *file = (output_file){.path = path};
    struct stat status;
    bool exists = stat(path, &status) == 0;
    if (strcmp(path, "-") == 0 || (exists && is_standard_output(&status))) {
        file->stream = stdout;
    } else if (exists && !S_ISREG(status.st_mode)) {
        file->stream = fopen(path, "w");
    } else if (exists ? access(path, W_OK) == 0 : errno == ENOENT && *path != '\0') {
        /* Through a symbolic link, replace the file and keep the link. */
        file->target = exists ? realpath(path, NULL) : strdup(path);
        if (file->target && can_create_beside(file->target))
            file->stream = open_memstream(&file->contents, &file->bytes);
    }
    if (file->stream) return true;
    refuse(file);
    free(file->target);
    return false;
}

/* The old file's, or those of any new file. */
static mode_t permissions_for(const char *target) {
    struct stat status;
    if (stat(target, &status) == 0) return status.st_mode & 0777;
    mode_t mask = umask(0);
    umask(mask);
    return 0666 & ~mask;
}

static bool replace_target(const output_file *file) {
    char name[PATH_MAX];
    int descriptor = create_beside(file->target, name);
    FILE *out = descriptor < 0 ? NULL : fdopen(descriptor, "w");
    if (!out) return refuse(file);
    /* Some file systems have no permissions to set. */
    (void)fchmod(descriptor, permissions_for(file->target));
    fwrite(file->contents, 1, file->bytes, out);
    bool written = cli_flush(out) && fsync(descriptor) == 0;
    if (fclose(out) == 0 && written && rename(name, file->target) == 0) return true;
    refuse(file);
    unlink(name);
    return false;
}

bool output_file_commit(output_file *file) {
    bool written = cli_flush(file->stream) || refuse(file);
    if (written && file->target) written = replace_target(file);
    /* Reported here, so that cli_end doesn't report it again. */
    clearerr(file->stream);
    output_file_discard(file);
    return written;
}

void output_file_discard(output_file *file) {
    if (file->stream && file->stream != stdout) fclose(file->stream);
    free(file->contents);
    free(file->target);
    *file = (output_file){0};
}
