/* The parts of one test program. Each returns its number of failures. */
#ifndef SUITES_H
#define SUITES_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

int test_workloads(void);
int test_topology(void);
int test_method(void);
int test_preemption(void);
int test_limits(void);

#endif
