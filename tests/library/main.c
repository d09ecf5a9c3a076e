/* test-library GROUP [PATTERN] runs one file's tests, or those of them whose names match. */
#include "check.h"

static const struct {
    const char *name;
    int (*run)(void);
} groups[] = {
    {"arguments", run_arguments},
    {"change", run_change},
    {"checkpoint", run_checkpoint},
    {"choice", run_choice},
    {"compact", run_compact},
    {"convert", run_convert},
    {"drift", run_drift},
    {"ema", run_ema},
    {"float64", run_float64},
    {"golden", run_golden},
    {"gradients", run_gradients},
    {"host", run_host},
    {"huge", run_huge},
    {"identity", run_identity},
    {"loops", run_loops},
    {"memory", run_memory},
    {"optimizer", run_optimizer},
    {"parts", run_parts},
    {"pinned", run_pinned},
    {"platform", run_platform},
    {"repin", run_repin},
    {"series", run_series},
    {"spec", run_spec},
    {"split", run_split},
    {"thread_count", run_thread_count},
};

int main(int argc, char **argv) {
    if (argc > 2) cmocka_set_test_filter(argv[2]);
    for (size_t i = 0; argc > 1 && i < COUNT_OF(groups); i++)
        if (strcmp(argv[1], groups[i].name) == 0) return groups[i].run() != 0;
    print_error("usage: test-library GROUP [PATTERN]\ngroups:");
    for (size_t i = 0; i < COUNT_OF(groups); i++) print_error(" %s", groups[i].name);
    print_error("\n");
    return 2;
}
