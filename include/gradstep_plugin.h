/* Lets gradstep-bench check and time someone else's optimizer on the same terms as its own.
 *
 * A plugin is a shared library that defines gradstep_plugin_entry. It takes only types from
 * gradstep.h, so it need not link libgradstep. Every call comes from the benchmark's main thread.
 * Several optimizers may be alive at once, over the same buffers or others, but only one steps at
 * a time. */
#ifndef GRADSTEP_PLUGIN_H
#define GRADSTEP_PLUGIN_H

#include "gradstep.h"

#ifdef __cplusplus
extern "C" {
#endif

enum { GRADSTEP_PLUGIN_VERSION = 1 };

typedef enum {
    GRADSTEP_PLUGIN_OK = 0,
    GRADSTEP_PLUGIN_DECLINED = 1, /* create only: a rule, option or format that it doesn't have */
    GRADSTEP_PLUGIN_FAILED = -1   /* the case gets no timing, and the run exits 1 */
} gradstep_plugin_status;

typedef struct {
    uint32_t version; /* GRADSTEP_PLUGIN_VERSION */
    const char *name; /* the `variant` column: 1 to 31 letters, digits, '-', '_' or '.' */

    /* Sets up an optimizer with zero state; not timed. `config` and the array last until destroy.
     * config->threads, at least 1, is the most threads to use. While a plugin runs, that is also
     * OpenMP's default team size, and that team is pinned. Decline whatever would be ignored. */
    gradstep_plugin_status (*create)(const gradstep_config *config, const gradstep_tensor *tensors,
                                     size_t tensor_count, void **optimizer);

    /* One whole step, which is timed: reads each tensor's `grads`, and leaves the result in its
     * `weights` and `copy`. The benchmark may rewrite all three between steps; gradients are always
     * finite. A step may clip the gradients in place, but must not otherwise scale them there. */
    gradstep_plugin_status (*step)(void *optimizer);

    /* Copies out a tensor's running average of the weights; not timed. May be NULL in a plugin that
     * declines every config with an `average`. */
    gradstep_plugin_status (*read_average)(void *optimizer, size_t tensor, float *average);

    void (*destroy)(void *optimizer);

    /* Why the last call declined or failed. May be NULL. */
    const char *(*last_error)(void);
} gradstep_plugin;

/* The one symbol that a plugin exports. What it returns must last as long as the program. */
__attribute__((visibility("default"))) const gradstep_plugin *gradstep_plugin_entry(void);

#ifdef __cplusplus
}
#endif

#endif
