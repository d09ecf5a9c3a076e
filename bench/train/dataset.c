#include "dataset.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "idx.h"

static const char fashion_folder[] = "/usr/share/datasets/fashion-mnist";

/* Copies of these sets spell their names in many ways, so a file is known by words in its name. */
typedef struct {
    const char *set, *other_word_for_set, *content;
} file_role;

/* The name in lower case and without .gz, which a file shares with its compressed twin. */
static void find_stem(const char *name, char stem[NAME_MAX + 1]) {
    size_t length = 0;
    for (; name[length]; length++) stem[length] = (char)tolower((unsigned char)name[length]);
    stem[length] = '\0';
    char *suffix = strrchr(stem, '.');
    if (suffix && strcmp(suffix, ".gz") == 0) *suffix = '\0';
}

static bool has_role(const char *stem, const file_role *role) {
    const char *suffix = strrchr(stem, '.');
    bool may_be_idx = !suffix || strstr(suffix, "idx") || strstr(suffix, "ubyte");
    return stem[0] != '.' && may_be_idx && strstr(stem, role->content) &&
           (strstr(stem, role->set) || strstr(stem, role->other_word_for_set));
}

static bool is_folder(DIR *parent, const char *name) {
    struct stat status;
    return fstatat(dirfd(parent), name, &status, 0) == 0 && S_ISDIR(status.st_mode);
}

static void find_file(const char *folder, const file_role *role, char path[PATH_MAX]) {
    DIR *listing = opendir(folder);
    if (!listing && errno == ENOTDIR)
        cli_exit(CLI_BAD_INPUT,
                 "%s is no folder of images; for a CSV table, add --label and the name of the "
                 "column to predict",
                 folder);
    if (!listing)
        cli_exit(CLI_BAD_INPUT, "cannot read the data folder %s: %s", folder, strerror(errno));
    char found[NAME_MAX + 1] = "", found_stem[NAME_MAX + 1] = "", stem[NAME_MAX + 1];
    for (const struct dirent *entry; (entry = readdir(listing));) {
        find_stem(entry->d_name, stem);
        if (!has_role(stem, role) || is_folder(listing, entry->d_name)) continue;
        if (*found && strcmp(stem, found_stem) != 0)
            cli_exit(CLI_BAD_INPUT, "%s has both %s and %s: keep one data set in a folder", folder,
                     found, entry->d_name);
        /* Of twins, the plain one has the shorter name, and reads faster. */
        if (*found && strlen(found) < strlen(entry->d_name)) continue;
        snprintf(found, sizeof found, "%s", entry->d_name);
        find_stem(found, found_stem);
    }
    closedir(listing);
    if (!*found)
        cli_exit(CLI_BAD_INPUT, "%s has no file like %s-%ss-idx%d-ubyte, plain or gzipped", folder,
                 role->set, role->content, strcmp(role->content, "image") == 0 ? 3 : 1);
    snprintf(path, PATH_MAX, "%s/%s", folder, found);
}

static void read_file(const char *folder, const file_role *role, char path[PATH_MAX],
                      idx_array *array) {
    find_file(folder, role, path);
    char error[IDX_ERROR_BYTES];
    if (!idx_read(path, array, error)) cli_exit(CLI_BAD_INPUT, "cannot use %s: %s", path, error);
}

/* Returns the pixels in an image. */
static size_t read_examples(const char *folder, const char *word, const char *other_word,
                            examples *set) {
    char image_path[PATH_MAX], label_path[PATH_MAX];
    idx_array images, labels;
    read_file(folder, &(file_role){word, other_word, "image"}, image_path, &images);
    read_file(folder, &(file_role){word, other_word, "label"}, label_path, &labels);
    if (labels.item_bytes != 1)
        cli_exit(CLI_BAD_INPUT, "%s has %zu values an item, so it does not hold labels", label_path,
                 labels.item_bytes);
    if (images.item_bytes == 1)
        cli_exit(CLI_BAD_INPUT, "%s has one value an item, so it does not hold images", image_path);
    if (images.items != labels.items)
        cli_exit(CLI_BAD_INPUT, "the files do not match: %s has %zu images, and %s has %zu labels",
                 image_path, images.items, label_path, labels.items);
    *set = (examples){.count = images.items,
                      .pixels = images.bytes,
                      .labels = cli_allocate(labels.items, sizeof *set->labels)};
    for (size_t i = 0; i < set->count; i++) set->labels[i] = labels.bytes[i];
    free(labels.bytes);
    return images.item_bytes;
}

static size_t highest_label(const examples *set) {
    uint16_t highest = 0;
    for (size_t i = 0; i < set->count; i++)
        if (set->labels[i] > highest) highest = set->labels[i];
    return highest;
}

static dataset read_folder(const char *folder, const char *name) {
    dataset data = {.name = name};
    data.inputs = read_examples(folder, "train", "train", &data.train);
    size_t test_pixels = read_examples(folder, "t10k", "test", &data.test);
    if (test_pixels != data.inputs)
        cli_exit(CLI_BAD_INPUT,
                 "the files in %s do not match: training images have %zu pixels, test images %zu",
                 folder, data.inputs, test_pixels);
    data.classes = highest_label(&data.train) + 1;
    if (data.classes == 1)
        cli_exit(CLI_BAD_INPUT, "all training labels in %s are 0: there is nothing to learn",
                 folder);
    if (highest_label(&data.test) >= data.classes)
        cli_exit(
            CLI_BAD_INPUT,
            "the files in %s do not match: training labels end at %zu, and a test label is %zu",
            folder, data.classes - 1, highest_label(&data.test));
    return data;
}

dataset dataset_load_images(const char *source) {
    if (source && strcmp(source, "generated") != 0) return read_folder(source, source);
    if (!source) {
        if (access(fashion_folder, F_OK) == 0) return read_folder(fashion_folder, "Fashion-MNIST");
        cli_error("using generated images, since Fashion-MNIST is not installed; on Debian or "
                  "Ubuntu: sudo apt install dataset-fashion-mnist");
    }
    return dataset_generate();
}

dataset dataset_load_table(const char *path, const sheet_request *request, double test_share) {
    const char *name = NULL;
    FILE *in = cli_open_input(path, &name);
    sheet *table = cli_allocate(1, sizeof *table);
    sheet_read(in, name, request, table);
    fclose(in);
    for (size_t i = 0; i < table->fault_count; i++) cli_error("%s", table->faults[i].text);
    if (table->fault_count > 0) exit(CLI_BAD_INPUT);
    dataset data = dataset_from_sheet(table, name, test_share);
    if (data.test.count == 0)
        cli_exit(CLI_BAD_INPUT,
                 "%s: %zu rows leave none to test with: add rows, or raise --holdout", name,
                 table->rows);
    return data;
}

static void free_examples(examples *set) {
    free(set->pixels);
    free(set->features);
    free(set->labels);
}

void dataset_free(dataset *data) {
    free_examples(&data->train);
    free_examples(&data->test);
    if (data->table) sheet_free(data->table);
    free(data->table);
}
