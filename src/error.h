#ifndef GRADSTEP_ERROR_H
#define GRADSTEP_ERROR_H

#include "gradstep.h"

/* Set, or add to, the calling thread's message. */
__attribute__((cold, format(printf, 1, 2))) void gradstep_error_set(const char *format, ...);
__attribute__((cold, format(printf, 1, 2))) void gradstep_error_append(const char *format, ...);

/* A macro, so that compilers and analyzers can see which status comes back. */
#define FAIL(status, ...) (gradstep_error_set(__VA_ARGS__), (status))
#define INVALID(...) FAIL(GRADSTEP_ERROR_INVALID, __VA_ARGS__)
#define IS_NULL(argument) INVALID("%s: %s is NULL", __func__, #argument)

#endif
