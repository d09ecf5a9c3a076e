#include "spec.h"

#include <string.h>

#include "cli.h"

static void add_keys(const char *text, const char *keys, char joined[GRADSTEP_SPEC_BYTES]) {
    const char *separator = *keys == '\0' ? "" : strchr(text, ':') ? "," : ":";
    if (snprintf(joined, GRADSTEP_SPEC_BYTES, "%s%s%s", text, separator, keys) >=
        GRADSTEP_SPEC_BYTES)
        cli_exit(CLI_BAD_INPUT, "--rule takes at most %d characters", GRADSTEP_SPEC_BYTES - 1);
}

spec spec_parse(const char *text, const char *more_keys) {
    spec rule = {0};
    add_keys(text, more_keys, rule.text);
    gradstep_status status = gradstep_config_parse(&rule.config, rule.text);
    rule.lacks_decay_steps = status < 0 && strstr(gradstep_last_error(), "needs decay_steps");
    if (rule.lacks_decay_steps) {
        char completed[GRADSTEP_SPEC_BYTES];
        add_keys(rule.text, "decay_steps=1", completed);
        status = gradstep_config_parse(&rule.config, completed);
    }
    if (status < 0) cli_exit(CLI_BAD_INPUT, "--rule %s: %s", rule.text, gradstep_last_error());
    if (rule.config.rule == GRADSTEP_EMA)
        cli_exit(CLI_BAD_INPUT,
                 "--rule %s: ema averages and does not descend; to average the weights, add "
                 "average=0.99 to another rule",
                 rule.text);
    if (!gradstep_variant_available(rule.config.variant))
        cli_exit(CLI_BAD_INPUT, "--rule %s: this CPU can't run that variant (its best is %s)",
                 rule.text, gradstep_variant_name(gradstep_variant_best()));
    return rule;
}

gradstep_config spec_fit(const spec *rule, uint64_t steps_per_epoch, uint64_t epochs) {
    gradstep_config config = rule->config;
    if (!rule->lacks_decay_steps) return config;
    uint64_t steps = steps_per_epoch * epochs;
    if (config.schedule != GRADSTEP_SCHEDULE_LINEAR && config.schedule != GRADSTEP_SCHEDULE_COSINE)
        config.decay_steps = steps_per_epoch;
    else if (steps > config.warmup_steps)
        config.decay_steps = steps - config.warmup_steps;
    return config;
}

void spec_write_cells(csv_writer *csv, const gradstep_config *config) {
    char text[GRADSTEP_SPEC_BYTES] = "", *options = text;
    gradstep_config_format(config, text, sizeof text);
    csv_writer_text(csv, strsep(&options, ":"));
    csv_writer_text(csv, options);
}
