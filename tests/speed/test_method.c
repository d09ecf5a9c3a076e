/* What makes a figure trustworthy: the check, the ceiling, the pinning and the statistics. */
#include <math.h>

#include "cli.h"
#include "machine/machine.h"
#include "machine/team.h"
#include "measure/ceiling_loop.h"
#include "measure/check.h"
#include "measure/inputs.h"
#include "random.h"
#include "statistics.h"
#include "suites.h"

static verdict check_spec(contender who, const char *spec, uint64_t params) {
    gradstep_config config = cli_spec("spec", spec);
    config.threads = 1;
    workload flat = workload_flat(params);
    shared_buffers buffers;
    assert_true(buffers_open(&buffers, &flat, &config, false));
    verdict result = check_contender(&who, &config, &buffers);
    buffers_close(&buffers);
    free(flat.counts);
    return result;
}

static void the_check_catches_each_fault(void **state) {
    (void)state;
    static const char *const faults[][2] = {
        {"beta1", "adam"},
        {"beta2", "adam"},
        {"eps", "rmsprop"},
        {"decay", "adamw"},
        {"decay", "lion:weight_decay=0.01"},
        {"coupling", "adamw"},
        {"clip", "adam:clip_norm=1"},
        {"clip", "adamw:clip_norm=1,state=int8"},
        {"scale", "adam:grad_scale=0.001"},
        {"warmup", "sgd:warmup_steps=100"},
        {"average", "adam:average=0.999"},
        {"idle", "adam:weights=bf16,state=int8"},
        {"idle", "lion:state=int8"},
        {"timid", "adam:state=int8"},
        {"tail", "sgd"},
        {"tail", "lion"},
        {"nan", "lion"},
        {"copy", "sgd:copy=bf16"},
        {"zero_grads", "sgd:zero_grads=1"},
    };
    contender plugin = {CONTENDER_PLUGIN, "textbook", gradstep_plugin_entry(), 0};
    for (size_t i = 0; i < sizeof faults / sizeof *faults; i++) {
        unsetenv("FAULT");
        verdict sound = check_spec(plugin, faults[i][1], 20011);
        if (sound.status != GRADSTEP_PLUGIN_OK) fail_msg("%s: %s", faults[i][1], sound.reason);
        setenv("FAULT", faults[i][0], 1);
        if (check_spec(plugin, faults[i][1], 20011).status != GRADSTEP_PLUGIN_FAILED)
            fail_msg("%s passes with the fault %s", faults[i][1], faults[i][0]);
    }
}

static void add_option(char *spec, random_stream *draws, const char *option) {
    char longer[GRADSTEP_SPEC_BYTES];
    snprintf(longer, sizeof longer, "%.900s%c%s", spec, strchr(spec, ':') ? ',' : ':', option);
    gradstep_config config;
    if (random_below(draws, 4) == 0 && gradstep_config_parse(&config, longer) == GRADSTEP_OK)
        memcpy(spec, longer, sizeof longer);
}

static void the_check_passes_the_library_on_random_specs(void **state) {
    (void)state;
    static const char *const choices[] = {"state=int8",
                                          "state=bf16",
                                          "weights=bf16",
                                          "grads=bf16",
                                          "copy=bf16",
                                          "clip_norm=1",
                                          "average=0.99",
                                          "start=zero",
                                          "weight_decay=0.1",
                                          "grad_scale=-4",
                                          "zero_grads=1",
                                          "nesterov=1",
                                          "eps_inside=1",
                                          "beta1=0.99",
                                          "beta1=0",
                                          "beta2=0.5",
                                          "warmup_steps=9",
                                          "schedule=cosine,decay_steps=100",
                                          "schedule=exponential,decay_rate=0.9,decay_steps=1"};
    static const uint64_t sizes[] = {1, 2, 16, 65, 1000, 3000};
    uint64_t rules = 1;
    while (gradstep_rule_name((gradstep_rule)rules)) rules++;
    random_stream draws = random_start(1, 0);
    for (int attempt = 0; attempt < 150; attempt++) {
        char spec[GRADSTEP_SPEC_BYTES];
        snprintf(spec, sizeof spec, "%s",
                 gradstep_rule_name((gradstep_rule)random_below(&draws, rules)));
        for (size_t i = 0; i < sizeof choices / sizeof *choices; i++)
            add_option(spec, &draws, choices[i]);
        uint64_t params = sizes[random_below(&draws, sizeof sizes / sizeof *sizes)];
        verdict result = check_spec(contender_variant(gradstep_variant_best()), spec, params);
        if (result.status != GRADSTEP_PLUGIN_OK)
            fail_msg("%s at %u: %s", spec, (unsigned)params, result.reason);
    }
}

static void bytes_follow_the_spec(void **state) {
    (void)state;
    static const struct {
        const char *spec;
        double moved;
    } specs[] = {{"sgd", 12},
                 {"lion", 20},
                 {"adam", 28},
                 {"sgd:zero_grads=1,skip_nonfinite=1", 20},
                 {"adamw:clip_norm=1,average=0.999", 40},
                 {"adamw:grads=bf16,clip_norm=1,copy=bf16", 30},
                 {"adamw:state=bf16", 20},
                 {"adamw:state=int8,weights=bf16,grads=bf16", 10.25}};
    for (size_t i = 0; i < sizeof specs / sizeof *specs; i++) {
        gradstep_config config = cli_spec("spec", specs[i].spec);
        assert_true(traffic_of(&config).moved_bytes == specs[i].moved);
    }
}

/* Of three blocks, the loop is given the last two. */
static void assert_ceiling_writes_its_range(const ceiling_loops *loops, const char *spec) {
    enum { WORDS = 4 * GRADSTEP_BLOCK };
    static _Alignas(CACHE_LINE_BYTES) uint32_t arrays[STREAMS][WORDS];
    random_stream draws = random_start(2, 0);
    gradstep_config config = cli_spec("spec", spec);
    traffic flow = traffic_of(&config);
    ceiling_streams streams = {.clears_grads = config.zero_grads};
    for (stream_kind array = 0; array < STREAMS; array++) {
        streams.starts[array] = (char *)arrays[array];
        streams.block_bytes[array] = flow.block_bytes[array];
    }
    ceiling_find_plain_arrays(&streams);

    /* A word's last bit flips by chance, so the loop runs until every word has had its chance. */
    bool has_changed[STREAMS][WORDS] = {0};
    for (int run = 0; run < 32; run++) {
        memset(arrays, 0, sizeof arrays);
        for (size_t i = 0; i < WORDS; i++)
            arrays[STREAM_GRADS][i] = (uint32_t)random_bits(&draws) | 2;
        loops->update(&streams, GRADSTEP_BLOCK, 3 * GRADSTEP_BLOCK);
        for (stream_kind array = 0; array < STREAMS; array++)
            for (size_t i = 0; i < WORDS; i++)
                has_changed[array][i] |= (arrays[array][i] == 0) == (array == STREAM_GRADS);
    }
    for (stream_kind array = 0; array < STREAMS; array++) {
        size_t block_words = flow.block_bytes[array] / sizeof(uint32_t);
        bool is_written = array != STREAM_GRADS || config.zero_grads;
        for (size_t i = 0; i < WORDS; i++)
            if (has_changed[array][i] != (is_written && i >= block_words && i < 3 * block_words))
                fail_msg("%s on %s: word %zu of array %d", spec, loops->variant, i, (int)array);
    }
}

static void the_ceiling_moves_the_bytes_that_it_claims(void **state) {
    (void)state;
    static const char *const specs[] = {"sgd",
                                        "lion",
                                        "adam",
                                        "adam:average=0.9",
                                        "adam:state=int8,grads=bf16,copy=f16,average=0.9",
                                        "lion:state=bf16,weights=bf16,zero_grads=1"};
    for (gradstep_variant variant = 1; gradstep_variant_name(variant); variant++)
        for (size_t i = 0; gradstep_variant_available(variant) && i < sizeof specs / sizeof *specs;
             i++)
            assert_ceiling_writes_its_range(ceiling_loops_for(variant), specs[i]);
}

static void subnormal_data_is_subnormal(void **state) {
    (void)state;
    static pattern grads;
    inputs_grads(&grads, GRADSTEP_FORMAT_F32, 0, 1);
    inputs_make_subnormal(&grads);
    int values = 0, squares = 0;
    for (size_t i = 0; i < PATTERN_ELEMENTS; i++) {
        values += fpclassify(grads.elements[i]) == FP_SUBNORMAL;
        squares += fpclassify(grads.elements[i] * grads.elements[i]) == FP_SUBNORMAL;
    }
    assert_in_range(values, PATTERN_ELEMENTS / 5, PATTERN_ELEMENTS / 4);
    assert_in_range(squares, PATTERN_ELEMENTS / 5, PATTERN_ELEMENTS / 4);
}

static void unaligned_buffers_are_unaligned(void **state) {
    (void)state;
    gradstep_config config = cli_spec("spec", "sgd:grads=bf16");
    workload model = workload_model("--model", "mlp");
    for (size_t unaligned = 0; unaligned < 2; unaligned++) {
        shared_buffers buffers;
        assert_true(buffers_open(&buffers, &model, &config, unaligned));
        for (size_t i = 0; i < buffers.tensor_count; i++) {
            assert_int_equal((uintptr_t)buffers.tensors[i].weights % CACHE_LINE_BYTES,
                             4 * unaligned);
            assert_int_equal((uintptr_t)buffers.tensors[i].grads % CACHE_LINE_BYTES, 2 * unaligned);
        }
        buffers_close(&buffers);
    }
    free(model.counts);
}

typedef struct {
    const machine *host;
    int bound_to[3];
} bindings;

static void note_binding(void *context, team_share share) {
    bindings *found = context;
    hwloc_cpuset_t cpus = hwloc_bitmap_alloc();
    hwloc_get_cpubind(found->host->topology, cpus, HWLOC_CPUBIND_THREAD);
    found->bound_to[share.index] = hwloc_bitmap_weight(cpus) == 1 ? hwloc_bitmap_first(cpus) : -1;
    hwloc_bitmap_free(cpus);
}

static void threads_stay_pinned_as_teams_shrink_and_grow(void **state) {
    (void)state;
    static const uint32_t sizes[] = {3, 2, 1, 3};
    machine host;
    assert_true(machine_open(&host, PIN_PACKED, CORES_ANY));
    bool can_bind = hwloc_topology_get_support(host.topology)->cpubind->set_thisthread_cpubind;
    for (size_t i = 0; can_bind && i < sizeof sizes / sizeof *sizes; i++) {
        bindings found = {.host = &host};
        uint32_t team = machine_pin(&host, sizes[i]);
        team_run(team, note_binding, &found);
        for (int thread = 0; thread < (int)team; thread++)
            assert_int_equal(found.bound_to[thread],
                             host.order[thread % hwloc_bitmap_weight(host.own_cpus)]);
    }
    machine_close(&host);
    if (!can_bind) skip();
}

/* The ranks are those of the sign test's tables. */
static void the_interval_covers_the_median_at_95_percent(void **state) {
    (void)state;
    static const int lowest_ranks[][2] = {{1, 1}, {5, 1}, {8, 1}, {10, 2}, {20, 6}, {1000, 469}};
    double samples[1000];
    for (size_t i = 0; i < sizeof lowest_ranks / sizeof *lowest_ranks; i++) {
        int count = lowest_ranks[i][0], lowest = lowest_ranks[i][1];
        for (int at = 0; at < count; at++) samples[at] = count - at;
        estimate found = statistics_median(samples, (size_t)count);
        assert_true(found.value == (count + 1) / 2.0);
        assert_true(found.low == lowest && found.high == count + 1 - lowest);
    }
}

int test_method(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_check_catches_each_fault),
        cmocka_unit_test(the_check_passes_the_library_on_random_specs),
        cmocka_unit_test(bytes_follow_the_spec),
        cmocka_unit_test(the_ceiling_moves_the_bytes_that_it_claims),
        cmocka_unit_test(subnormal_data_is_subnormal),
        cmocka_unit_test(unaligned_buffers_are_unaligned),
        cmocka_unit_test(threads_stay_pinned_as_teams_shrink_and_grow),
        cmocka_unit_test(the_interval_covers_the_median_at_95_percent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
