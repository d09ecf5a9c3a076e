/* Reading and writing specs. */
#include "cases.h"
#include "random.h"

#include <fenv.h>
#include <locale.h>

static const char *canonical(const char *spec) {
    gradstep_config config = config_from(spec);
    return spec_of(&config);
}

static void expect_refused(const char *spec, const char *words) {
    gradstep_config config = config_from("lion:lr=0.5");
    REQUIRE(gradstep_config_parse(&config, spec) == GRADSTEP_ERROR_INVALID, "%s was taken", spec);
    ASSERT_MESSAGE(words);
    assert_string_equal(spec_of(&config), "lion:lr=0.5");
}

TEST(each_rule_has_its_documented_defaults) {
    static const char *const spelled_out[] = {
        [GRADSTEP_SGD] = ("sgd:lr=0.001,weight_decay=0,grad_scale=1,clip_norm=0,skip_nonfinite=0,"
                          "zero_grads=0,average=0,schedule=constant,warmup_steps=0,grads=f32,"
                          "weights=f32,copy=none,variant=auto,threads=0"),
        [GRADSTEP_MOMENTUM] = "momentum:lr=0.001,beta1=0.9,weight_decay=0,state=f32",
        [GRADSTEP_HEAVY_BALL] = "heavy_ball:lr=0.001,beta1=0.9,dampening=0,nesterov=0",
        [GRADSTEP_RMSPROP] = "rmsprop:lr=0.001,beta2=0.9,eps=1e-8,eps_inside=0",
        [GRADSTEP_ADAGRAD] = "adagrad:lr=0.001,eps=1e-8",
        [GRADSTEP_ADAM] = "adam:lr=0.001,beta1=0.9,beta2=0.999,eps=1e-8,weight_decay=0",
        [GRADSTEP_ADAMW] = "adamw:lr=0.001,beta1=0.9,beta2=0.999,eps=1e-8,weight_decay=0.01",
        [GRADSTEP_LION] = "lion:lr=0.001,beta1=0.9,beta2=0.99,weight_decay=0",
        [GRADSTEP_EMA] = "ema:beta1=0.9,start=corrected"};
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++) {
        REQUIRE(rule < COUNT_OF(spelled_out), "%s has no row here", gradstep_rule_name(rule));
        gradstep_config config;
        ASSERT_OK(gradstep_config_init(&config, rule));
        assert_string_equal(spec_of(&config), gradstep_rule_name(rule));
        assert_string_equal(canonical(spelled_out[rule]), gradstep_rule_name(rule));
    }
}

TEST(each_key_sets_its_own_field) {
    gradstep_config c = config_from(
        "heavy_ball:lr=1,beta1=0.5,dampening=0.25,nesterov=1,weight_decay=2,state=int8,weights="
        "bf16,"
        "grads=f16,grad_scale=-3,clip_norm=4,zero_grads=1,average=0.125,start=first,copy=bf16,"
        "schedule=exponential,decay_rate=0.75,decay_steps=5,warmup_steps=6,"
        "seed=18446744073709551615,variant=neon,threads=8");
    assert_true(c.rule == GRADSTEP_HEAVY_BALL && c.lr == 1 && c.beta1 == 0.5);
    assert_true(c.dampening == 0.25 && c.nesterov && c.weight_decay == 2);
    assert_true(c.state == GRADSTEP_FORMAT_INT8 && c.weights == GRADSTEP_FORMAT_BF16);
    assert_true(c.grads == GRADSTEP_FORMAT_F16 && c.copy == GRADSTEP_FORMAT_BF16);
    assert_true(c.grad_scale == -3 && c.clip_norm == 4 && c.zero_grads && !c.skip_nonfinite);
    assert_true(c.average == 0.125 && c.start == GRADSTEP_START_FIRST);
    assert_true(c.schedule == GRADSTEP_SCHEDULE_EXPONENTIAL && c.decay_rate == 0.75);
    assert_true(c.decay_steps == 5 && c.warmup_steps == 6 && c.seed == UINT64_MAX);
    assert_true(c.variant == GRADSTEP_VARIANT_NEON && c.threads == 8);
    c = config_from("rmsprop:beta2=0.5,eps=2,eps_inside=1,skip_nonfinite=1,min_lr=1e-4,"
                    "decay_steps=1,schedule=linear");
    assert_true(c.beta2 == 0.5 && c.eps == 2 && c.eps_inside && c.skip_nonfinite);
    assert_true(c.min_lr == 1e-4 && c.schedule == GRADSTEP_SCHEDULE_LINEAR);
}

TEST(each_rule_takes_exactly_the_keys_that_it_uses) {
    static const char descending[] = " sgd momentum heavy_ball rmsprop adagrad adam adamw lion ";
    const struct {
        const char *key, *value, *rules;
    } rows[] = {{"lr", "0.001", descending},
                {"weight_decay", "0.1", descending},
                {"warmup_steps", "1", descending},
                {"schedule", "constant", descending},
                {"beta", "0.5", " momentum heavy_ball rmsprop ema "},
                {"beta1", "0.9", " momentum heavy_ball adam adamw lion ema "},
                {"beta2", "0.5", " rmsprop adam adamw lion "},
                {"eps", "1e-8", " rmsprop adagrad adam adamw "},
                {"eps_inside", "0", " rmsprop "},
                {"dampening", "0.5", " heavy_ball "},
                {"nesterov", "1", " heavy_ball "},
                {"state", "int8", " momentum heavy_ball rmsprop adagrad adam adamw lion "},
                {"start", "zero", " ema "},
                {"decay_rate", "0.5", ""},
                {"decay_steps", "1", ""},
                {"min_lr", "0", ""}};
    for (gradstep_rule rule = 0; gradstep_rule_name(rule); rule++) {
        char name[32], spec[64];
        (void)snprintf(name, sizeof name, " %s ", gradstep_rule_name(rule));
        for (size_t i = 0; i < COUNT_OF(rows); i++) {
            (void)snprintf(spec, sizeof spec, "%s:%s=%s", gradstep_rule_name(rule), rows[i].key,
                           rows[i].value);
            if (strstr(rows[i].rules, name))
                config_from(spec);
            else
                expect_refused(spec, rows[i].key);
        }
    }
    assert_string_equal(canonical("momentum:beta=0.5"), "momentum:beta1=0.5");
    assert_string_equal(canonical("rmsprop:beta=0.5"), "rmsprop:beta2=0.5");
}

TEST(a_value_out_of_range_is_refused_by_its_key) {
    static const char *const pairs[] = {
        "lr=-1",        "lr=nan",          "lr=inf",        "lr=1e999",
        "lr=",          "lr=0.1x",         "lr=1 2",        "beta1=1",
        "beta2=-0.1",   "eps=0",           "eps=9e-19",     "weight_decay=-1",
        "average=1",    "clip_norm=-1",    "clip_norm=nan", "grad_scale=inf",
        "zero_grads=2", "threads=-1",      "threads=1.5",   "threads=4294967297",
        "state=f16",    "weights=f16",     "grads=int8",    "copy=f32",
        "variant=sse",  "warmup_steps=-1", "schedule=step", "warmup_steps=18446744073709551616"};
    for (size_t i = 0; i < COUNT_OF(pairs); i++) {
        char spec[64], words[64];
        (void)snprintf(spec, sizeof spec, "adam:%s", pairs[i]);
        (void)snprintf(words, sizeof words, "%.*s can't be", (int)strcspn(pairs[i], "="), pairs[i]);
        expect_refused(spec, words);
    }
    config_from("adam:lr=0,beta1=0,beta2=0.9999999,eps=1e-18");
}

TEST(a_malformed_spec_is_refused_with_the_way_out) {
    static const char *const rows[][2] = {
        {"adan", "unknown rule \"adan\" (rules: sgd, momentum,"},
        {"", "unknown rule"},
        {"adam,lr=1", "unknown rule"},
        {"adam:rate=1", "unknown key \"rate\" (keys: lr,"},
        {"adam:lr", "key=value"},
        {"adam:lr=0,1", "key=value"},
        {"adam:lr=1,lr=1", "twice"},
        {"momentum:beta=0.5,beta1=0.5", "twice"},
        {"adam:state=int4", "f32, bf16, int8"},
        {"adam:schedule=cosine", "decay_steps"},
        {"adam:schedule=linear,decay_steps=0", "decay_steps"},
        {"adam:schedule=exponential,decay_steps=1", "decay_rate"},
        {"adam:schedule=inverse_time,decay_steps=1", "decay_rate"},
        {"adam:schedule=exponential,decay_steps=1,decay_rate=2", "decay_rate"},
        {"adam:schedule=inverse_sqrt,decay_steps=1,decay_rate=1", "decay_rate"},
        {"adam:schedule=inverse_sqrt,decay_steps=1,min_lr=0", "min_lr"}};
    for (size_t i = 0; i < COUNT_OF(rows); i++) expect_refused(rows[i][0], rows[i][1]);
    char endless[4 * GRADSTEP_SPEC_BYTES] = "";
    memset(endless, 'a', sizeof endless - 1);
    expect_refused(endless, "longer");
}

TEST(the_canonical_spec_ignores_order_case_spaces_and_defaults) {
    static const char expected[] = "adamw:lr=0.0003,state=int8,clip_norm=1";
    assert_string_equal(canonical("adamw:clip_norm=1.0,eps=1e-8,state=int8,lr=3e-4"), expected);
    assert_string_equal(canonical(" AdamW : LR = 3E-4, State=INT8, clip_norm=+1\n"), expected);
}

TEST(a_buffer_too_short_for_the_spec_is_left_untouched) {
    gradstep_config config = config_from("sgd:lr=1");
    char spec[sizeof "sgd:lr=1"] = "old";
    ASSERT_INVALID(gradstep_config_format(&config, spec, sizeof spec - 1), "bytes");
    assert_string_equal(spec, "old");
    ASSERT_OK(gradstep_config_format(&config, spec, sizeof spec));
}

TEST(a_written_spec_reads_back_as_the_same_config) {
    random_stream random = random_start(0, 0);
    gradstep_config config;
    for (size_t i = 0; nth_case(i, &config); i++) {
        config.grad_scale = ldexp(random_between(&random, -1, 1), (int)i % 80 - 40);
        config.clip_norm = random_between(&random, 0.001, 1000);
        config.average = random_between(&random, 0.5, 1);
        gradstep_config read = config_from(spec_of(&config));
        assert_memory_equal(&read, &config, sizeof config);
    }
}

TEST(every_option_has_help_and_a_row_in_the_manual) {
    static char manual[1 << 16];
    FILE *file = fopen(LIBRARY_MANUAL, "r");
    REQUIRE(file, "can't read %s", LIBRARY_MANUAL);
    assert_in_range(fread(manual, 1, sizeof manual - 1, file), 1, sizeof manual - 2);
    (void)fclose(file);
    size_t i = 0;
    for (; gradstep_option_name(i); i++) {
        char row[64];
        (void)snprintf(row, sizeof row, "\n| `%s` |", gradstep_option_name(i));
        REQUIRE(strstr(manual, row), "the manual has no row for %s", gradstep_option_name(i));
        assert_true(strlen(gradstep_option_help(i)) > 0);
    }
    assert_true(i > 0);
    assert_null(gradstep_option_help(i));
}

TEST(specs_ignore_the_rounding_mode) {
    static const int modes[] = {FE_DOWNWARD, FE_UPWARD};
    for (size_t i = 0; i < COUNT_OF(modes); i++) {
        assert_int_equal(fesetround(modes[i]), 0);
        gradstep_config config = config_from("adam:lr=0.1,beta1=0.7");
        const char *spec = spec_of(&config);
        assert_int_equal(fegetround(), modes[i]);
        (void)fesetround(FE_TONEAREST);
        assert_true(config.lr == 0.1 && config.beta1 == 0.7);
        assert_string_equal(spec, "adam:lr=0.1,beta1=0.7");
    }
}

/* Turkish has a decimal comma, and a capital I whose small form is not i. */
TEST(specs_ignore_the_locale) {
    if (!setlocale(LC_ALL, "tr_TR")) skip();
    const char *spec = canonical("LION:lr=0.25,state=INT8");
    char mark = *localeconv()->decimal_point;
    (void)setlocale(LC_ALL, "C");
    assert_int_equal(mark, ',');
    assert_string_equal(spec, "lion:lr=0.25,state=int8");
}

TEST(own_defaults_fill_only_the_keys_that_a_spec_leaves_out_and_uses) {
    static const char *const rows[][2] = {
        {"sgd", "sgd:lr=0.5"},
        {"sgd:LR=0.001", "sgd"},
        {"ema", "ema"},
        {"sgd:schedule=cosine", "sgd:lr=0.5,schedule=cosine,decay_steps=9"},
        {"sgd:schedule=cosine,decay_steps=2", "sgd:lr=0.5,schedule=cosine,decay_steps=2"}};
    gradstep_config config;
    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        ASSERT_OK(gradstep_config_parse_with(&config, rows[i][0], "lr=0.5, decay_steps=9"));
        assert_string_equal(spec_of(&config), rows[i][1]);
    }
    ASSERT_OK(gradstep_config_parse_with(&config, "sgd", "master=split,weights=bf16"));
    assert_int_equal(config.master, GRADSTEP_MASTER_SPLIT);
    ASSERT_OK(gradstep_config_parse_with(&config, "ema", "decay_steps=5,schedule=cosine"));
    assert_string_equal(spec_of(&config), "ema");
    ASSERT_INVALID(gradstep_config_parse_with(&config, "sgd", "rate=1"), "unknown key");
    ASSERT_INVALID(gradstep_config_parse_with(&config, "sgd", "lr=-1"), "lr");
    ASSERT_INVALID(gradstep_config_parse_with(&config, "sgd", NULL), "NULL");
}

int run_spec(void) {
    const struct CMUnitTest spec[] = {
        cmocka_unit_test(each_rule_has_its_documented_defaults),
        cmocka_unit_test(each_key_sets_its_own_field),
        cmocka_unit_test(each_rule_takes_exactly_the_keys_that_it_uses),
        cmocka_unit_test(a_value_out_of_range_is_refused_by_its_key),
        cmocka_unit_test(a_malformed_spec_is_refused_with_the_way_out),
        cmocka_unit_test(the_canonical_spec_ignores_order_case_spaces_and_defaults),
        cmocka_unit_test(a_buffer_too_short_for_the_spec_is_left_untouched),
        cmocka_unit_test(a_written_spec_reads_back_as_the_same_config),
        cmocka_unit_test(every_option_has_help_and_a_row_in_the_manual),
        cmocka_unit_test(specs_ignore_the_rounding_mode),
        cmocka_unit_test(specs_ignore_the_locale),
        cmocka_unit_test(own_defaults_fill_only_the_keys_that_a_spec_leaves_out_and_uses),
    };
    return cmocka_run_group_tests(spec, NULL, NULL);
}
