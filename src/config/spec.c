/* Configs as text: RULE[:key=value,...]. */
#include "config/config.h"
#include "error.h"

#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <inttypes.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#ifdef __APPLE__
#include <xlocale.h> /* uselocale, before macOS 15 */
#endif

/* strtod and printf follow the thread's locale and rounding mode, and specs must not. */
typedef struct {
    locale_t locale;
    fenv_t floating_point;
} host_settings;

static gradstep_status enter_neutral_settings(host_settings *host) {
    locale_t neutral = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!neutral) return FAIL(GRADSTEP_ERROR_MEMORY, "no memory for the C locale");
    host->locale = uselocale(neutral);
    fegetenv(&host->floating_point);
    fesetenv(FE_DFL_ENV);
    return GRADSTEP_OK;
}

static void restore_settings(const host_settings *host) {
    fesetenv(&host->floating_point);
    freelocale(uselocale(host->locale));
}

static char *trim(char *text) {
    size_t length = strlen(text);
    while (length > 0 && isspace((unsigned char)text[length - 1])) text[--length] = '\0';
    while (isspace((unsigned char)*text)) text++;
    return text;
}

static gradstep_status parse_rule(gradstep_config *config, const char *name) {
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++)
        if (strcasecmp(name, gradstep_rule_name(rule)) == 0)
            return gradstep_config_init(config, rule);
    gradstep_error_set("unknown rule \"%.64s\" (rules: ", name);
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++)
        gradstep_error_append("%s%s", gradstep_rule_name(rule), rule + 1 < RULE_COUNT ? ", " : ")");
    return GRADSTEP_ERROR_INVALID;
}

static gradstep_status find_option(const gradstep_config *config, const char *key, size_t *index) {
    if (strcasecmp(key, "beta") == 0) {
        unsigned betas = rule_traits(config) & (TAKES_BETA1 | TAKES_BETA2);
        if (betas != TAKES_BETA1 && betas != TAKES_BETA2)
            return INVALID("beta is for rules with one decay, and %s has %s",
                           gradstep_rule_name(config->rule), betas ? "beta1 and beta2" : "none");
        key = betas == TAKES_BETA1 ? "beta1" : "beta2";
    }
    for (*index = 0; gradstep_option_name(*index); ++*index)
        if (strcasecmp(key, gradstep_option_name(*index)) == 0) return GRADSTEP_OK;
    gradstep_error_set("unknown key \"%.64s\" (keys: ", key);
    for (size_t i = 0; gradstep_option_name(i); i++)
        gradstep_error_append("%s%s", gradstep_option_name(i),
                              gradstep_option_name(i + 1) ? ", " : ")");
    return GRADSTEP_ERROR_INVALID;
}

static bool parse_value(const option *which, const char *text, option_value *value) {
    if (which->type == OPTION_CHOICE) {
        for (; value->whole < which->choice_count; value->whole++) {
            const char *choice = which->choices[value->whole];
            if (choice && strcasecmp(text, choice) == 0) return true;
        }
        return false;
    }
    char *end = NULL;
    errno = 0;
    if (which->type == OPTION_REAL)
        value->real = strtod(text, &end);
    else if (isdigit((unsigned char)*text))
        value->whole = strtoull(text, &end, 10);
    return end && end != text && *end == '\0' && errno == 0;
}

static void store(gradstep_config *config, const option *which, option_value value) {
    void *field = (char *)config + which->field;
    if (which->type == OPTION_REAL)
        *(double *)field = value.real;
    else if (which->type == OPTION_UINT64)
        *(uint64_t *)field = value.whole;
    else if (which->type == OPTION_FLAG)
        *(bool *)field = value.whole;
    else
        *(uint32_t *)field = (uint32_t)value.whole;
}

static gradstep_status set_option(gradstep_config *config, const option *which, const char *text) {
    option_value value = {0};
    bool parsed = parse_value(which, text, &value);
    store(config, which, value);
    /* A default may lie outside the range, to mean "off". */
    bool is_off = which->type == OPTION_REAL && gradstep_option_is_default(which, config);
    if (parsed && (is_off || gradstep_option_allows(which, value))) return GRADSTEP_OK;
    return gradstep_option_refuse_value(which, text);
}

/* `given` has a bit for each option that was set. */
static gradstep_status parse_pair(gradstep_config *config, char *pair, uint64_t *given) {
    const char *key = trim(strsep(&pair, "="));
    if (!pair) return INVALID("expected key=value, not \"%.64s\"", key);
    size_t index = 0;
    gradstep_status status = find_option(config, key, &index);
    if (status != GRADSTEP_OK) return status;
    if (*given >> index & 1) return INVALID("%s is given twice", gradstep_option_name(index));
    *given |= UINT64_C(1) << index;
    return set_option(config, gradstep_option_at(index), trim(pair));
}

static gradstep_status parse(gradstep_config *config, char *rest, char *defaults) {
    gradstep_status status = parse_rule(config, trim(strsep(&rest, ":")));
    if (status != GRADSTEP_OK) return status;
    const gradstep_config plain = *config;
    uint64_t given = 0, defaulted = 0;
    while (status == GRADSTEP_OK && defaults && *defaults)
        status = parse_pair(config, strsep(&defaults, ","), &defaulted);
    while (status == GRADSTEP_OK && rest) status = parse_pair(config, strsep(&rest, ","), &given);
    /* Whether a key applies can depend on one that the spec gives later. */
    for (size_t i = 0; status == GRADSTEP_OK && gradstep_option_at(i); i++) {
        const option *which = gradstep_option_at(i);
        if (given >> i & 1)
            status = gradstep_option_check_applies(which, config);
        else if (which->applies && !which->applies(config))
            store(config, which, gradstep_option_get(which, &plain));
    }
    return status == GRADSTEP_OK ? gradstep_config_check(config) : status;
}

gradstep_status gradstep_config_parse_with(gradstep_config *config, const char *spec,
                                           const char *defaults) {
    if (!config) return INVALID("the config is NULL");
    if (!spec) return INVALID("the spec is NULL");
    if (!defaults) return IS_NULL(defaults);
    char text[GRADSTEP_SPEC_BYTES], more[GRADSTEP_SPEC_BYTES];
    if (!memccpy(text, spec, '\0', sizeof text))
        return INVALID("the spec is longer than %zu characters", sizeof text - 1);
    if (!memccpy(more, defaults, '\0', sizeof more))
        return INVALID("the defaults are longer than %zu characters", sizeof more - 1);
    host_settings host;
    gradstep_status status = enter_neutral_settings(&host);
    if (status != GRADSTEP_OK) return status;
    gradstep_config parsed;
    status = parse(&parsed, text, more);
    restore_settings(&host);
    if (status == GRADSTEP_OK) *config = parsed;
    return status;
}

gradstep_status gradstep_config_parse(gradstep_config *config, const char *spec) {
    return gradstep_config_parse_with(config, spec, "");
}

enum { VALUE_BYTES = 32 };

static void format_value(const option *which, option_value value, char text[VALUE_BYTES]) {
    if (which->type == OPTION_CHOICE) {
        (void)snprintf(text, VALUE_BYTES, "%s", which->choices[value.whole]);
    } else if (which->type != OPTION_REAL) {
        (void)snprintf(text, VALUE_BYTES, "%" PRIu64, value.whole);
    } else {
        /* The fewest digits that read back as the same number. */
        for (int digits = 15; digits <= 17; digits++) {
            (void)snprintf(text, VALUE_BYTES, "%.*g", digits, value.real);
            if (strtod(text, NULL) == value.real) break;
        }
    }
}

static size_t format(const gradstep_config *config, char text[GRADSTEP_SPEC_BYTES]) {
    size_t length =
        (size_t)snprintf(text, GRADSTEP_SPEC_BYTES, "%s", gradstep_rule_name(config->rule));
    char separator = ':';
    for (size_t i = 0; gradstep_option_at(i); i++) {
        const option *which = gradstep_option_at(i);
        if (gradstep_option_is_default(which, config)) continue;
        char value[VALUE_BYTES];
        format_value(which, gradstep_option_get(which, config), value);
        length += (size_t)snprintf(text + length, GRADSTEP_SPEC_BYTES - length, "%c%s=%s",
                                   separator, which->name, value);
        separator = ',';
    }
    return length;
}

gradstep_status gradstep_config_format(const gradstep_config *config, char *spec, size_t bytes) {
    if (!spec) return IS_NULL(spec);
    host_settings host;
    gradstep_status status = gradstep_config_check(config);
    if (status == GRADSTEP_OK) status = enter_neutral_settings(&host);
    if (status != GRADSTEP_OK) return status;
    char text[GRADSTEP_SPEC_BYTES];
    size_t needed = format(config, text) + 1;
    restore_settings(&host);
    if (needed > bytes) return INVALID("the spec needs %zu bytes, and has %zu", needed, bytes);
    memcpy(spec, text, needed);
    return GRADSTEP_OK;
}
