#include "measure/rows.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "cli.h"
#include "machine/ranks.h"
#include "measure/limits.h"
#include "progress.h"
#include "random.h"
#include "results/levels.h"

/* Without the letter, spreadsheets and R would round it. */
static const char *keep_hexadecimal(result_set *set, uint64_t bits) {
    return results_keep(set, text_format("x%016" PRIx64, bits).text);
}

/* The columns that are the same in all rows. */
static result_row describe_run(result_set *set, const options *asked, const machine *host,
                               time_t start) {
    char date[32];
    strftime(date, sizeof date, "%Y-%m-%dT%H:%M:%SZ", gmtime(&start));
    random_stream name =
        random_start((uint64_t)(1e9 * progress_clock_seconds()), (uint64_t)getpid());
    return (result_row){.format = RESULT_FORMAT,
                        .machine = asked->machine ? asked->machine : host->default_label.text,
                        .cpu = host->identity.cpu,
                        .microarchitecture = host->identity.microarchitecture,
                        .cpu_family = host->identity.family,
                        .cpu_model = host->identity.model,
                        .cpu_stepping = host->identity.stepping,
                        .cpu_implementer = host->identity.implementer,
                        .cpu_part = host->identity.part,
                        .arch = host->identity.arch,
                        .emulated = ranks_any(host->identity.emulated),
                        .cores = host->cores,
                        .numa_nodes = host->numa_nodes,
                        .memory_bytes = host->memory_bytes,
                        .page_bytes = host->page_bytes,
                        .ranks = ranks_count(),
                        .pin = pin_names[host->pin],
                        .cold = asked->cold,
                        .date = results_keep(set, date),
                        .run = keep_hexadecimal(set, random_bits(&name)),
                        .version = gradstep_version(),
                        .arithmetic = gradstep_arithmetic_revision(),
                        .compiler = COMPILER};
}

static void describe_case(result_set *set, result_row *row, const contest *in,
                          const bench_case *one, const machine *host) {
    const char *colon = strchr(in->spec, ':'),
               *label = in->workload->is_model ? in->workload->label : "flat";
    row->rule = gradstep_rule_name(in->config.rule);
    row->options = results_keep(set, colon ? colon + 1 : "");
    row->variant = one->who.name;
    row->checksum = one->who.kind == CONTENDER_VARIANT ? keep_hexadecimal(set, one->checksum) : "";
    row->loop = one->who.kind == CONTENDER_VARIANT ? gradstep_loop_name(one->chosen.loop) : "";
    row->threads = in->threads;
    row->threads_used = contest_usual_threads(in, one);
    row->workload = results_keep(set, contest_name_workload(in, label).text);
    row->extended = in->is_extension;
    row->params = in->workload->params;
    row->bytes_per_param = in->flow.moved_bytes;
    row->working_set_bytes = contest_working_set_bytes(in);

    reach reached = machine_reach(host, (uint32_t)row->threads_used);
    row->l1_bytes = reached.caches.bytes[0];
    row->l2_bytes = reached.caches.bytes[1];
    row->l3_bytes = reached.caches.bytes[2];
    row->core_kind = reached.core_kind ? reached.core_kind : "";
    for (row->level = LEVEL_L1; row->level < LEVEL_DRAM; row->level++)
        if (row->working_set_bytes <= reached.caches.bytes[row->level]) break;
}

static void add_times(result_set *set, result_row *row, const contest *in, const bench_case *one) {
    estimate seconds = contest_median(in, one, SAMPLE(seconds));
    double scale = 1e9 / (double)row->params;
    row->repetitions = in->rounds;
    row->step_seconds = seconds.value;
    row->ns_per_param = scale * seconds.value;
    row->ns_low = scale * seconds.low;
    row->ns_high = scale * seconds.high;
    row->gb_per_s = row->bytes_per_param / row->ns_per_param;

    char times[RESULT_MAX_REPETITIONS * 12], *end = times;
    for (uint32_t round = 0; round < in->rounds; round++)
        end += sprintf(end, " %.4g", one->samples[round].seconds / seconds.value);
    row->relative_times = results_keep(set, times + 1);
}

static void add_ceiling(result_row *row, const contest *in, const bench_case *one) {
    estimate fraction = contest_median_share(in, one, SAMPLE(ceiling_seconds));
    row->ceiling_fraction = fraction.value;
    row->ceiling_low = fraction.low;
    row->ceiling_high = fraction.high;
    for (uint32_t round = 0; round < in->rounds; round++)
        row->preempted += one->samples[round].is_preempted;
}

/* Each host's slowest rank. */
static const char *describe_hosts(result_set *set, const contest *in, const bench_case *one) {
    double ns =
        1e9 * contest_median(in, one, SAMPLE(own_seconds)).value / (double)in->workload->params;
    ranks_gathered all =
        ranks_gather(RANKS_ALL, &(result_host){ranks_host_leader(), ns}, sizeof(result_host));
    result_host *hosts = all.items;
    for (uint32_t rank = 0; rank < all.count; rank++) {
        result_host *leader = &hosts[hosts[rank].first_rank];
        leader->ns_per_param = fmax(leader->ns_per_param, hosts[rank].ns_per_param);
    }
    char *cell = cli_allocate(all.count, sizeof " rank4294967295=1.23456e+100"), *end = cell;
    for (uint32_t rank = 0; rank < all.count; rank++)
        if (hosts[rank].first_rank == rank)
            end += sprintf(end, " rank%u=%g", rank, hosts[rank].ns_per_param);
    const char *kept = results_keep(set, cell + 1);
    free(cell);
    free(hosts);
    return kept;
}

result_set rows_collect(const sweep *all, const options *asked, const machine *host, time_t start) {
    result_set set = {0};
    const result_row run = describe_run(&set, asked, host, start);
    FOR_EACH_CONTEST(in, all) {
        FOR_EACH_CASE(one, in) {
            if (!in->rounds || one->status != CASE_RUNNING || one->who.kind == CONTENDER_CEILING)
                continue;
            result_row row = run;
            describe_case(&set, &row, in, one, host);
            add_times(&set, &row, in, one);
            add_ceiling(&row, in, one);
            limits_add(&row, in, one);
            row.host_ns_per_param = ranks_launched() ? describe_hosts(&set, in, one) : "";
            results_add(&set, row);
        }
    }
    levels_confirm(set.rows, set.count, false);
    return set;
}
