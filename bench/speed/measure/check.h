/* Holds a contender to the float64 reference, on the buffers and threads that it is timed on. */
#ifndef CHECK_H
#define CHECK_H

#include "measure/runner.h"
#include "text.h"

typedef struct {
    gradstep_plugin_status status; /* GRADSTEP_PLUGIN_FAILED for a wrong result too */
    char reason[sizeof(short_text)];
    uint64_t checksum; /* of the weights that it left */
} verdict;

/* Overwrites the buffers. All ranks call this together, and get the same status. */
verdict check_contender(const contender *who, const gradstep_config *config,
                        const shared_buffers *buffers);

#endif
