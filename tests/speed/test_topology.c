#include "machine/topology.h"
#include "suites.h"

static const char two_sockets[] =
    "pack:2 [numa] l3:2(size=1000) l2:2(size=100) l1:1(size=10) core:1 pu:2";

static hwloc_topology_t topology;
static hwloc_cpuset_t cpus;

static int forget_machine(void **state) {
    (void)state;
    if (topology) hwloc_topology_destroy(topology);
    hwloc_bitmap_free(cpus);
    topology = NULL;
    cpus = NULL;
    return 0;
}

static void imagine(const char *description, const char *given_cpus) {
    forget_machine(NULL);
    hwloc_topology_init(&topology);
    assert_int_equal(hwloc_topology_set_synthetic(topology, description), 0);
    assert_int_equal(hwloc_topology_load(topology), 0);
    cpus = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(cpus, given_cpus);
}

static void assert_order(pin_policy pin, const char *expected) {
    unsigned *order = topology_order(topology, cpus, pin);
    char text[256] = "";
    for (int i = 0, length = 0; i < hwloc_bitmap_weight(cpus); i++)
        length += sprintf(text + length, "%s%u", i ? " " : "", order[i]);
    free(order);
    assert_string_equal(text, expected);
}

static void assert_caches(uint64_t l1, uint64_t l2, uint64_t l3) {
    cache_sizes found = topology_caches(topology, cpus), expected = {{l1, l2, l3}};
    assert_memory_equal(&found, &expected, sizeof found);
}

static void cores_come_before_their_siblings(void **state) {
    (void)state;
    imagine(two_sockets, "0-15");
    assert_order(PIN_PACKED, "0 2 4 6 8 10 12 14 1 3 5 7 9 11 13 15");
    assert_int_equal(topology_cores(topology, cpus), 8);
    imagine("core:2 pu:2(indexes=0,2,1,3)", "0-3");
    assert_order(PIN_PACKED, "0 1 2 3");
}

static void spreading_alternates_nodes_and_then_slices(void **state) {
    (void)state;
    imagine(two_sockets, "0-15");
    assert_order(PIN_SPREAD, "0 8 4 12 2 10 6 14 1 9 5 13 3 11 7 15");
    assert_int_equal(topology_numa_nodes(topology, cpus), 2);
    assert_int_equal(topology_cores_in_first_node(topology, cpus), 4);
    imagine("l3:6 core:2 pu:1", "0-11");
    assert_order(PIN_SPREAD, "0 2 4 6 8 10 1 3 5 7 9 11");
}

static void only_the_given_cpus_count(void **state) {
    (void)state;
    imagine(two_sockets, "9-11,15");
    assert_order(PIN_PACKED, "9 10 15 11");
    assert_int_equal(topology_cores(topology, cpus), 3);
    assert_int_equal(topology_numa_nodes(topology, cpus), 1);
    assert_caches(30, 300, 2000);
}

static void missing_levels_are_no_obstacle(void **state) {
    (void)state;
    imagine("pu:3", "0-2");
    assert_order(PIN_SPREAD, "0 1 2");
    assert_int_equal(topology_cores(topology, cpus), 3);
    assert_caches(0, 0, 0);
    imagine("l2:2(size=100) l1:2(size=10) core:1 pu:1", "0-2");
    assert_caches(30, 200, 0);
}

static void add_kind(const char *members, int efficiency) {
    hwloc_cpuset_t kind = hwloc_bitmap_alloc();
    hwloc_bitmap_list_sscanf(kind, members);
    assert_int_equal(hwloc_cpukinds_register(topology, kind, efficiency, 0, NULL, 0), 0);
    hwloc_bitmap_free(kind);
}

/* With no clocks or capacities, as on macOS. */
static void fast_cores_come_first_and_either_kind_can_be_chosen(void **state) {
    (void)state;
    imagine("core:5 pu:1", "0-4");
    assert_null(core_kinds_name(topology, cpus));
    add_kind("0-2", 0);
    add_kind("3-4", 1);
    core_kinds_find(topology);
    assert_order(PIN_PACKED, "3 4 0 1 2");
    assert_string_equal(core_kinds_name(topology, cpus), "mixed");
    core_kinds_keep(topology, cpus, CORES_EFFICIENCY);
    assert_order(PIN_PACKED, "0 1 2");
    assert_string_equal(core_kinds_name(topology, cpus), "efficiency");
}

static void ranks_split_whole_cores_while_there_are_enough(void **state) {
    (void)state;
    static const struct {
        const char *cpus;
        unsigned index, parts;
        const char *kept;
    } splits[] = {{"0-15", 0, 3, "0 2 1 3"},
                  {"0-15", 1, 3, "4 6 8 5 7 9"},
                  {"0-15", 2, 3, "10 12 14 11 13 15"},
                  {"0-3", 1, 4, "1"},
                  {"0,2", 1, 3, "0"},
                  {"0,2", 2, 3, "2"}};
    for (size_t i = 0; i < sizeof splits / sizeof *splits; i++) {
        imagine(two_sockets, splits[i].cpus);
        topology_keep_part(topology, cpus, splits[i].index, splits[i].parts);
        assert_order(PIN_PACKED, splits[i].kept);
    }
}

int test_topology(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(cores_come_before_their_siblings),
        cmocka_unit_test(spreading_alternates_nodes_and_then_slices),
        cmocka_unit_test(only_the_given_cpus_count),
        cmocka_unit_test(missing_levels_are_no_obstacle),
        cmocka_unit_test(fast_cores_come_first_and_either_kind_can_be_chosen),
        cmocka_unit_test(ranks_split_whole_cores_while_there_are_enough),
    };
    return cmocka_run_group_tests(tests, NULL, forget_machine);
}
