#include "record.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "cli.h"
#include "ranks.h"
#include "results.h"
#include "statistics.h"
#include "timer.h"
#include "units.h"

static const char folder[] = "results";

static const char *label_of(const options *asked, const machine *host) {
    return asked->machine ? asked->machine : host->default_label;
}

/* results/amd-epyc-2-cores-2027-01-31.csv, or with -2, -3 and so on while that is taken. */
static void choose_new_path(record *files, const char *label) {
    char words[80] = "";
    size_t length = 0;
    for (; *label && length < sizeof words - 2; label++) {
        if (isalnum((unsigned char)*label))
            words[length++] = (char)tolower((unsigned char)*label);
        else if (length > 0 && words[length - 1] != '-')
            words[length++] = '-';
    }
    if (length > 0 && words[length - 1] != '-') words[length] = '-';
    struct stat taken;
    for (unsigned run = 1; run == 1 || lstat(files->new_path, &taken) == 0; run++) {
        char number[16] = "";
        if (run > 1) snprintf(number, sizeof number, "-%u", run);
        snprintf(files->new_path, sizeof files->new_path, "%s/%s%.10s%s.csv", folder, words,
                 files->date, number);
    }
}

static bool open_files(record *files, const options *asked, const machine *host) {
    if (!asked->out) {
        if (mkdir(folder, ACCESSPERMS) != 0 && errno != EEXIST) {
            cli_error("cannot create the folder %s: %s (--out names another place)", folder,
                      strerror(errno));
            return false;
        }
        choose_new_path(files, label_of(asked, host));
    }
    if (!output_file_open(&files->csv, asked->out ? asked->out : files->new_path)) return false;
    if (!asked->json_out || output_file_open(&files->json, asked->json_out)) return true;
    output_file_discard(&files->csv);
    return false;
}

bool record_open(record *files, const options *asked, const machine *host) {
    *files = (record){0};
    time_t now = time(NULL);
    strftime(files->date, sizeof files->date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&now));
    return !ranks_any(ranks_index() == 0 && !open_files(files, asked, host));
}

FILE *record_console(const record *files, const options *asked) {
    bool is_taken =
        asked->prints_json || files->csv.stream == stdout || files->json.stream == stdout;
    return is_taken ? stderr : stdout;
}

/* Each host's slowest rank, for the caller to free; NULL without a launcher. */
static char *describe_hosts(const heat *race, const entry *one) {
    if (!ranks_launched()) return NULL;
    double seconds = statistics_median(one->own_seconds, race->rounds).median;
    result_host own = {ranks_host_leader(), 1e9 * seconds / (double)race->workload->params};
    ranks_gathered all = ranks_gather(RANKS_ALL, &own, sizeof own);
    result_host *hosts = all.items;
    for (uint32_t rank = 0; rank < all.count; rank++) {
        result_host *leader = &hosts[hosts[rank].first_rank];
        leader->ns_per_param = fmax(leader->ns_per_param, hosts[rank].ns_per_param);
    }
    size_t count = 0;
    for (uint32_t rank = 0; rank < all.count; rank++)
        if (hosts[rank].first_rank == rank) hosts[count++] = hosts[rank];
    char *text = result_format_hosts(hosts, count);
    free(hosts);
    return text;
}

/* The columns that are the same in all rows. */
static result_row describe_run(const record *files, const options *asked, const machine *host) {
    return (result_row){.machine = label_of(asked, host),
                        .cpu = host->identity.cpu,
                        .arch = host->identity.arch,
                        .emulated = ranks_any(host->identity.emulated),
                        .cores = host->cores,
                        .numa_nodes = host->numa_nodes,
                        .memory_bytes = host->memory_bytes,
                        .page_bytes = host->page_bytes,
                        .ranks = ranks_count(),
                        .pin = pin_names[host->pin],
                        .cold = asked->cold,
                        .date = files->date,
                        .version = gradstep_version(),
                        .compiler = COMPILER};
}

static void write_row(FILE *out, result_row row, const heat *race, const entry *one,
                      const machine *host) {
    char workload_name[CASE_NAME_BYTES], checksum[RESULT_CHECKSUM_BYTES];
    heat_name_workload(race, false, workload_name);
    result_format_checksum(checksum, one->checksum);
    const char *colon = strchr(race->spec, ':');
    row.rule = gradstep_rule_name(race->config.rule);
    row.options = colon ? colon + 1 : NULL;
    row.variant = one->who.name;
    row.checksum = one->who.kind == CONTENDER_VARIANT ? checksum : NULL;
    row.threads = race->threads;
    row.threads_used = one->threads_used;
    row.workload = workload_name;
    row.params = race->workload->params;
    row.bytes_per_param = race->flow.moved_bytes;
    row.working_set_bytes = heat_working_set_bytes(race);

    reach reached = machine_reach(host, one->threads_used);
    row.level = machine_level(&reached, row.working_set_bytes);
    row.l1_bytes = reached.caches.bytes[0];
    row.l2_bytes = reached.caches.bytes[1];
    row.l3_bytes = reached.caches.bytes[2];
    row.core_kind = reached.core_kind;

    estimate seconds = statistics_median(one->seconds, race->rounds);
    double scale = 1e9 / (double)row.params;
    row.repetitions = race->rounds;
    row.ns_per_param = scale * seconds.median;
    row.ns_low = scale * seconds.low;
    row.ns_high = scale * seconds.high;
    row.gb_per_s = row.bytes_per_param / row.ns_per_param;
    row.ceiling_fraction = heat_ceiling_fraction(race, one);
    char *hosts = describe_hosts(race, one);
    row.host_ns_per_param = hosts;
    if (out) result_write_row(out, &row);
    free(hosts);
}

/* `out` is NULL on the ranks that only help. Returns the number of rows. */
static size_t write_rows(FILE *out, result_row run, const plan *sweep, const machine *host) {
    size_t rows = 0;
    for (const heat *race = sweep->heats; race < sweep->heats + sweep->heat_count; race++) {
        for (const entry *one = race->entries; one < race->entries + race->entry_count; one++) {
            if (!heat_has_result(race, one)) continue;
            if (rows++ == 0 && out) result_write_header(out);
            write_row(out, run, race, one, host);
        }
    }
    return rows;
}

bool record_save(record *files, const plan *sweep, const options *asked, const machine *host) {
    FILE *console = record_console(files, asked);
    /* Another run may have taken the name meanwhile. */
    if (files->csv.stream && !asked->out) {
        output_file_discard(&files->csv);
        choose_new_path(files, label_of(asked, host));
        output_file_open(&files->csv, files->new_path);
    }
    size_t rows = write_rows(files->csv.stream, describe_run(files, asked, host), sweep, host);
    if (ranks_index() != 0) return true;
    if (rows == 0) {
        cli_error("no case was timed, so no file was written");
        output_file_discard(&files->csv);
        output_file_discard(&files->json);
        return false;
    }

    bool is_file = files->csv.stream != stdout;
    bool is_saved = files->csv.stream && output_file_commit(&files->csv);
    if (is_saved && is_file)
        fprintf(console, "Wrote %zu row%s to %s\n", rows, units_plural(rows),
                asked->out ? asked->out : files->new_path);
    if (asked->prints_json) timer_write_json(stdout, asked->only_aggregates);
    if (!asked->json_out) return is_saved;
    timer_write_json(files->json.stream, asked->only_aggregates);
    return output_file_commit(&files->json) && is_saved;
}
