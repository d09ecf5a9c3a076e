/* The ready-made comparisons. */
#ifndef STUDIES_H
#define STUDIES_H

#include <stddef.h>
#include <stdint.h>

#define FULL_BATCH SIZE_MAX

typedef struct {
    const char *rule;
    const char *keys; /* what the study varies; they go on a user's rule too */
    size_t batch;     /* 0: the user's choice */
} study_case;

typedef struct {
    const char *name, *description;
    size_t epochs;        /* 0: the usual number */
    study_case cases[12]; /* they end with one that has no rule */
} study;

enum { RULES_STUDY, BATCH_STUDY, DECAY_STUDY, FORMATS_STUDY, STUDY_COUNT };
extern const study studies[STUDY_COUNT];

#endif
