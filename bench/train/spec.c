#include "spec.h"

#include <inttypes.h>
#include <string.h>

#include "cli.h"
#include "text.h"

static void add_keys(const char *text, const char *keys, char joined[GRADSTEP_SPEC_BYTES]) {
    const char *separator = *keys == '\0' ? "" : strchr(text, ':') ? "," : ":";
    if (snprintf(joined, GRADSTEP_SPEC_BYTES, "%s%s%s", text, separator, keys) >=
        GRADSTEP_SPEC_BYTES)
        cli_exit(CLI_BAD_INPUT, "--rule takes at most %d characters", GRADSTEP_SPEC_BYTES - 1);
}

static gradstep_config parse_with(const spec *rule, const char *defaults) {
    gradstep_config config;
    if (gradstep_config_parse_with(&config, rule->text, defaults) < 0)
        cli_exit(CLI_BAD_INPUT, "--rule %s: %s", rule->text, gradstep_last_error());
    return config;
}

static gradstep_config with_decay_steps(const spec *rule, uint64_t steps) {
    return parse_with(rule, text_format("decay_steps=%" PRIu64, steps).text);
}

spec spec_parse(const char *text, const char *more_keys) {
    spec rule = {0};
    add_keys(text, more_keys, rule.text);
    rule.config = with_decay_steps(&rule, 1);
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

spec spec_with_rate(const spec *rule, double lr) {
    short_text key = text_format("lr=%g", lr);
    bool has_its_own =
        parse_with(rule, text_format("decay_steps=1,%s", key.text).text).lr == rule->config.lr;
    return has_its_own ? *rule : spec_parse(rule->text, key.text);
}

gradstep_config spec_fit(const spec *rule, uint64_t steps_per_epoch, uint64_t epochs) {
    gradstep_schedule schedule = rule->config.schedule;
    if (schedule != GRADSTEP_SCHEDULE_LINEAR && schedule != GRADSTEP_SCHEDULE_COSINE)
        return with_decay_steps(rule, steps_per_epoch);
    uint64_t steps = steps_per_epoch * epochs, warmup = rule->config.warmup_steps;
    return with_decay_steps(rule, steps > warmup ? steps - warmup : 1);
}

void spec_write_cells(csv_writer *csv, const gradstep_config *config) {
    char text[GRADSTEP_SPEC_BYTES] = "", *options = text;
    gradstep_config_format(config, text, sizeof text);
    csv_writer_text(csv, strsep(&options, ":"));
    csv_writer_text(csv, options);
}
