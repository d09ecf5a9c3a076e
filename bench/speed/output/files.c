#include "output/output.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli.h"
#include "output/json.h"

#define FOLDER "results"

/* results/zen-4-2-cores-2027-01-31.csv, or with -2, -3 and so on while that is taken. It makes the
 * file, empty, since another run may be choosing at the same moment. */
static short_text claim_new_path(const result_row *row) {
    char words[80] = "";
    size_t length = 0;
    for (const char *label = row->machine; *label && length < sizeof words - 2; label++) {
        if (isalnum((unsigned char)*label))
            words[length++] = (char)tolower((unsigned char)*label);
        else if (length > 0 && words[length - 1] != '-')
            words[length++] = '-';
    }
    if (length > 0 && words[length - 1] != '-') words[length] = '-';
    short_text path = text_format(FOLDER "/%s%.10s.csv", words, row->date);
    int file = -1;
    for (unsigned run = 2;
         (file = open(path.text, O_WRONLY | O_CREAT | O_EXCL, 0666)) < 0 && errno == EEXIST; run++)
        path = text_format(FOLDER "/%s%.10s-%u.csv", words, row->date, run);
    if (file >= 0) close(file);
    return path;
}

bool files_open(run_files *files, const options *asked) {
    if (!asked->out && mkdir(FOLDER, 0777) != 0 && errno != EEXIST) {
        cli_error("cannot create the folder " FOLDER ": %s (--out names another place)",
                  strerror(errno));
        return false;
    }
    /* The new file gets its name at the end. Until then, this shows that the folder can take it. */
    if (!output_file_open(&files->csv, asked->out ? asked->out : FOLDER "/.new.csv")) return false;
    if (!asked->json_out || output_file_open(&files->json, asked->json_out)) return true;
    output_file_discard(&files->csv);
    return false;
}

FILE *files_console(const run_files *files, const options *asked) {
    bool is_taken =
        asked->prints_json || files->csv.stream == stdout || files->json.stream == stdout;
    return is_taken ? stderr : stdout;
}

static bool save_csv(run_files *files, const result_set *rows, const options *asked) {
    FILE *console = files->csv.stream == stdout ? NULL : files_console(files, asked);
    short_text new_path = {""};
    if (!asked->out) {
        output_file_discard(&files->csv);
        new_path = claim_new_path(rows->rows);
    }
    bool is_open = asked->out || output_file_open(&files->csv, new_path.text);
    if (is_open) results_write(files->csv.stream, rows);
    if (!is_open || !output_file_commit(&files->csv)) {
        if (!asked->out) unlink(new_path.text);
        return false;
    }
    if (console)
        fprintf(console, "Wrote %s to %s\n", text_count(rows->count, "row").text,
                asked->out ? asked->out : new_path.text);
    return true;
}

static void write_json(FILE *out, const sweep *all, const options *asked) {
    json_case *cases = NULL;
    size_t count = 0, capacity = 0;
    FOR_EACH_CONTEST(in, all) {
        FOR_EACH_CASE(one, in) {
            uint32_t rounds = one->sample_count < in->rounds ? one->sample_count : in->rounds;
            if (rounds == 0 || one->status == CASE_DECLINED || one->status == CASE_FAILED) continue;
            char name[CASE_NAME_BYTES];
            contest_name_case(in, one, name);
            double params = (double)in->workload->params;
            cases = cli_make_room(cases, count, &capacity, sizeof *cases);
            cases[count++] =
                (json_case){cli_copy(name), one->samples, rounds,
                            one->steps,     params,       params * in->flow.moved_bytes};
        }
    }
    json_write(out, cases, count, asked->only_aggregates);
    while (count) free(cases[--count].name);
    free(cases);
}

bool files_save(run_files *files, const result_set *rows, const sweep *all, const options *asked) {
    if (rows->count == 0) {
        cli_error("no case was timed, so no file was written");
        output_file_discard(&files->csv);
        output_file_discard(&files->json);
        return false;
    }
    bool is_saved = save_csv(files, rows, asked);
    if (asked->prints_json) write_json(stdout, all, asked);
    if (!asked->json_out) return is_saved;
    write_json(files->json.stream, all, asked);
    return output_file_commit(&files->json) && is_saved;
}
