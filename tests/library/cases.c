#include "cases.h"

#ifdef _OPENMP
#include <omp.h>
#endif

static const char *const flavours[] = {
    "",
    "nesterov=1,eps_inside=1,start=first,schedule=cosine,decay_steps=5,warmup_steps=2",
    "weight_decay=0.2,dampening=0.5,grad_scale=-0.5,average=0.9,zero_grads=1",
    "grads=bf16,clip_norm=20,copy=bf16",
    "grads=f16,copy=f16,skip_nonfinite=1,average=0.5,start=zero",
    "state=bf16,weight_decay=0.2,nesterov=1,eps_inside=1",
    "state=int8,clip_norm=20,average=0.9,start=first",
    "weights=bf16,copy=f16",
    "beta1=0.3,beta2=0.2,weight_decay=1e-6",
    "beta1=0,weight_decay=1e-5,state=bf16,grad_scale=3,clip_norm=20",
    "state=int8,weights=bf16,grads=bf16,zero_grads=1,seed=7",
    "weights=bf16,master=split,grads=bf16,state=bf16,clip_norm=20",
};

gradstep_config config_from(const char *spec) {
    gradstep_config config;
    ASSERT_OK(gradstep_config_parse(&config, spec));
    return config;
}

const char *spec_of(const gradstep_config *config) {
    static char spec[GRADSTEP_SPEC_BYTES];
    ASSERT_OK(gradstep_config_format(config, spec, sizeof spec));
    return spec;
}

void add_options(gradstep_config *config, const char *pairs) {
    while (*pairs) {
        size_t length = strcspn(pairs, ",");
        /* A schedule is valid only together with its keys, so it takes the rest of the list. */
        if (strncmp(pairs, "schedule=", strlen("schedule=")) == 0) length = strlen(pairs);
        char longer[2 * GRADSTEP_SPEC_BYTES];
        const char *spec = spec_of(config);
        (void)snprintf(longer, sizeof longer, "%s%c%.*s", spec, strchr(spec, ':') ? ',' : ':',
                       (int)length, pairs);
        if (gradstep_config_parse(config, longer) != GRADSTEP_OK)
            REQUIRE(!strstr(gradstep_last_error(), "unknown"), "%s", gradstep_last_error());
        pairs += length + (pairs[length] == ',');
    }
}

bool nth_case(size_t index, gradstep_config *config) {
    gradstep_rule rule = (gradstep_rule)(index / COUNT_OF(flavours));
    if (!gradstep_rule_name(rule)) return false;
    ASSERT_OK(gradstep_config_init(config, rule));
    add_options(config, flavours[index % COUNT_OF(flavours)]);
    add_options(config, "lr=0.1,beta1=0.8,beta2=0.95,eps=0.25");
    return true;
}

gradstep_variant next_variant(gradstep_variant variant) {
    while (gradstep_variant_name(++variant))
        if (gradstep_variant_available(variant)) return variant;
    return GRADSTEP_VARIANT_AUTO;
}

uint32_t threads_granted(uint32_t asked) {
#ifdef _OPENMP
    uint32_t limit = (uint32_t)omp_get_thread_limit();
#else
    uint32_t limit = 1;
#endif
    return asked < limit ? asked : limit;
}
