#include "cases/contest.h"

#include "cli.h"
#include "machine/ranks.h"
#include "results/row.h"

bench_case *contest_add_case(contest *in, contender who) {
    in->cases = cli_reallocate(in->cases, in->case_count + 1, sizeof(bench_case));
    in->cases[in->case_count] = (bench_case){.who = who};
    return &in->cases[in->case_count++];
}

void contest_free(contest *in) {
    FOR_EACH_CASE(one, in) {
        free(one->reason);
        free(one->samples);
    }
    free(in->cases);
}

void contest_retire(const contest *in, bench_case *one, case_status status, const char *reason) {
    one->status = status;
    char name[CASE_NAME_BYTES];
    contest_name_case(in, one, name);
    if (status == CASE_DECLINED)
        one->reason = cli_copy(reason);
    else
        RANKS_TELL("%s failed, and gets no timing: %s", name, reason);
}

short_text contest_name_workload(const contest *in, const char *label) {
    if (in->data == DATA_CLEAN) return text_format("%s", label);
    return text_format("%s+%s", label, data_names[in->data]);
}

void contest_name_case(const contest *in, const bench_case *one, char name[CASE_NAME_BYTES]) {
    char team[16] = "";
    if (one->who.kind == CONTENDER_CEILING) snprintf(team, sizeof team, ":%u", one->threads_used);
    snprintf(name, CASE_NAME_BYTES, "%s/%s%s/%.*s/threads:%u", in->spec, one->who.name, team,
             WORKLOAD_LABEL_BYTES + 16, contest_name_workload(in, in->workload->label).text,
             in->threads);
}

typedef enum { AS_MEASURED, OVER_STEP, OVER_ALL_THREADS } divisor;

static estimate median_over(const bench_case *one, uint32_t rounds, size_t field, divisor by) {
    double values[RESULT_MAX_REPETITIONS];
    for (uint32_t round = 0; round < rounds; round++) {
        const sample *taken = &one->samples[round];
        memcpy(&values[round], (const char *)taken + field, sizeof(double));
        if (by != AS_MEASURED) values[round] /= taken->seconds;
        if (by == OVER_ALL_THREADS) values[round] /= taken->threads;
    }
    return statistics_median(values, rounds);
}

estimate contest_median(const contest *in, const bench_case *one, size_t field) {
    return median_over(one, in->rounds, field, AS_MEASURED);
}

estimate contest_median_share(const contest *in, const bench_case *one, size_t field) {
    return median_over(one, in->rounds, field, OVER_STEP);
}

double contest_median_divided_share(const contest *in, const bench_case *one, size_t field) {
    return median_over(one, in->rounds, field, OVER_ALL_THREADS).value;
}

uint32_t contest_usual_threads(const contest *in, const bench_case *one) {
    /* The median of an odd number of rounds is one of their counts. */
    return (uint32_t)median_over(one, in->rounds - (in->rounds % 2 == 0), SAMPLE(threads),
                                 AS_MEASURED)
        .value;
}

uint64_t contest_working_set_bytes(const contest *in) {
    return (uint64_t)(in->flow.held_bytes * (double)in->workload->params);
}
