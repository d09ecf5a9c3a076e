/* Someone else's program, in C that is also C++: one step of SGD with a known answer. */
#include <gradstep.h>
#include <stdio.h>

enum { COUNT = 1 << 20 }; /* enough for threads to pay */
static float weights[COUNT], grads[COUNT];

int main(void) {
    for (size_t i = 0; i < COUNT; i++) grads[i] = 2;
    static gradstep_tensor tensor;
    tensor.weights = weights;
    tensor.grads = grads;
    tensor.count = COUNT;

    gradstep_config config;
    gradstep_optimizer *optimizer = NULL;
    gradstep_info info;
    if (gradstep_config_parse(&config, "sgd:lr=0.5,threads=2") != GRADSTEP_OK ||
        gradstep_create(&config, &tensor, 1, &optimizer) != GRADSTEP_OK ||
        gradstep_step(optimizer) != GRADSTEP_OK ||
        gradstep_get_info(optimizer, 0, &info) != GRADSTEP_OK) {
        puts(gradstep_last_error());
        return 1;
    }
    gradstep_destroy(optimizer);
    printf("weights %g to %g, threads %u\n", weights[0], weights[COUNT - 1], info.threads);
    return 0;
}
