/* Reads the files that the command line names. */
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli.h"
#include "data/catalog.h"

/* A file whose own name has an = comes before NAME=FILE. */
void inputs_load(const char *argument, result_set *set) {
    const char *equals = access(argument, F_OK) == 0 ? NULL : strchr(argument, '='), *name = NULL;
    if (equals == argument) cli_exit(CLI_BAD_INPUT, "%s has no name before its =", argument);
    size_t first = set->count;
    FILE *in = cli_open_input(equals ? equals + 1 : argument, &name);
    short_text fault = results_load(in, name, set);
    if (*fault.text) cli_exit(CLI_BAD_INPUT, "%s", fault.text);
    if (in != stdin) fclose(in);
    if (!equals) return;
    char *label = results_keep(set, argument);
    label[equals - argument] = '\0';
    for (size_t i = first; i < set->count; i++) set->rows[i].machine = label;
}

static int is_csv(const struct dirent *entry) {
    const char *extension = strrchr(entry->d_name, '.');
    return entry->d_name[0] != '.' && extension && strcmp(extension, ".csv") == 0;
}

/* The folder may hold the user's own file, or a copy of it. */
static bool is_among(const result_row *run, const result_set *set, size_t own_rows) {
    for (const result_row *own = set->rows; own < set->rows + own_rows; own++)
        if (*own->date && row_compare_runs(own, run) == 0 && own->ns_per_param == run->ns_per_param)
            return true;
    return false;
}

static void add_known_file(const char *folder, const char *name, result_set *set, size_t own_rows) {
    char path[2 * PATH_MAX];
    snprintf(path, sizeof path, "%s/%s", folder, name);
    size_t first = set->count;
    FILE *in = fopen(path, "r");
    short_text fault =
        in ? results_load(in, name, set) : text_format("%s, which can't be read", path);
    /* People keep other tables beside their results, and those are no reason to show nothing. */
    if (*fault.text) cli_error("leaving out %s", fault.text);
    if (in) fclose(in);
    if (*fault.text || is_among(&set->rows[first], set, own_rows)) set->count = first;
    /* Format 1 names no microarchitecture, so the file's name says more than its label. */
    const char *label =
        results_keep(set, text_format("%.*s", (int)(strlen(name) - strlen(".csv")), name).text);
    for (result_row *row = set->rows + first; row < set->rows + set->count; row++)
        if (row->format == 1) row->machine = label;
}

void inputs_add_company(const char *folder, result_set *set) {
    const char *label = NULL, *marked = NULL;
    for (result_row *row = set->rows; row < set->rows + set->count; row++) {
        if (row->machine != label)
            marked = results_keep(set, text_format("yours: %s", label = row->machine).text);
        row->machine = marked;
    }
    struct dirent **entries = NULL;
    int count = scandir(folder, &entries, is_csv, alphasort);
    if (count < 0)
        cli_exit(CLI_BAD_INPUT,
                 "cannot read the results in %s: %s (--among=FOLDER names another place)", folder,
                 strerror(errno));
    size_t own_rows = set->count;
    for (int i = 0; i < count; i++) {
        add_known_file(folder, entries[i]->d_name, set, own_rows);
        free(entries[i]);
    }
    free(entries);
}
