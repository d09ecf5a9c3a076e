/* A spec that parses has a canonical form that parses to itself, and can take a step. */
#include <gradstep.h>
#include <math.h>
#include <string.h>

#include "fuzz.h"

static void check_canonical_form(const gradstep_config *config) {
    char canonical[GRADSTEP_SPEC_BYTES], again[GRADSTEP_SPEC_BYTES];
    gradstep_config parsed;
    REQUIRE(gradstep_config_format(config, canonical, sizeof canonical) == GRADSTEP_OK);
    REQUIRE(gradstep_config_parse(&parsed, canonical) == GRADSTEP_OK);
    REQUIRE(gradstep_config_format(&parsed, again, sizeof again) == GRADSTEP_OK);
    REQUIRE(strcmp(canonical, again) == 0);
    REQUIRE(parsed.lr == config->lr && parsed.seed == config->seed);
}

/* With nothing but zeros to work on, no option may make anything else of the weights. */
static void check_steps(gradstep_config config) {
    enum { COUNT = 19 };
    float weights[COUNT] = {0}, grads[COUNT] = {0};
    uint16_t copy[COUNT];
    gradstep_tensor tensor = {.weights = weights, .grads = grads, .count = COUNT};
    if (config.copy != GRADSTEP_FORMAT_NONE) tensor.copy = copy;
    config.threads = 1;
    if (!gradstep_variant_available(config.variant)) config.variant = GRADSTEP_VARIANT_AUTO;

    gradstep_optimizer *optimizer = NULL;
    REQUIRE(gradstep_create(&config, &tensor, 1, &optimizer) == GRADSTEP_OK);
    for (int step = 0; step < 3; step++) REQUIRE(gradstep_step(optimizer) == GRADSTEP_OK);
    gradstep_destroy(optimizer);
    for (size_t i = 0; i < COUNT; i++) REQUIRE(fabsf(weights[i]) < 0x1p-126F);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *spec = strndup((const char *)data, size);
    REQUIRE(spec);
    gradstep_config config;
    if (gradstep_config_parse(&config, spec) == GRADSTEP_OK) {
        check_canonical_form(&config);
        REQUIRE(isfinite(gradstep_config_lr(&config, 1)));
        REQUIRE(isfinite(gradstep_config_lr(&config, UINT64_MAX)));
        check_steps(config);
    } else {
        REQUIRE(*gradstep_last_error());
    }
    free(spec);
    return 0;
}
