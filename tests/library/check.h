/* cmocka, and the assertions that the library's tests add to it. */
#ifndef CHECK_H
#define CHECK_H

#include <gradstep.h>

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

#define TEST(name) static void name(void **cmocka_state __attribute__((unused)))

/* cmocka's failure jumps out of the test, which only abort tells the compiler. */
#define FAIL(...) (print_error(__VA_ARGS__), print_error("\n"), _fail(__FILE__, __LINE__), abort())

#define REQUIRE(condition, ...) ((condition) ? (void)0 : FAIL(__VA_ARGS__))

#define ASSERT_OK(call) REQUIRE((call) == GRADSTEP_OK, "%s: %s", #call, gradstep_last_error())

#define ASSERT_MESSAGE(words)                                                                      \
    REQUIRE(strstr(gradstep_last_error(), words), "\"%s\" doesn't say \"%s\"",                     \
            gradstep_last_error(), words)

/* The call must be refused, with `words` in the message. An earlier message can't pass for it. */
#define ASSERT_INVALID(call, words)                                                                \
    ((void)gradstep_series_init(&(gradstep_series){0}, 0, (gradstep_start)-1),                     \
     REQUIRE((call) == GRADSTEP_ERROR_INVALID, "%s was not refused", #call),                       \
     ASSERT_MESSAGE(words))

#define ASSERT_NEAR(actual, expected, tolerance)                                                   \
    REQUIRE(fabs((double)(actual) - (double)(expected)) <= (tolerance), "%s is %.12g, not %.12g",  \
            #actual, (double)(actual), (double)(expected))

#define ASSERT_EXACTLY(actual, expected) ASSERT_NEAR(actual, expected, 0)

/* Each file's tests; main.c runs them by name. */
int run_arguments(void);
int run_change(void);
int run_checkpoint(void);
int run_choice(void);
int run_compact(void);
int run_convert(void);
int run_drift(void);
int run_ema(void);
int run_float64(void);
int run_golden(void);
int run_gradients(void);
int run_host(void);
int run_huge(void);
int run_identity(void);
int run_loops(void);
int run_memory(void);
int run_optimizer(void);
int run_parts(void);
int run_pinned(void);
int run_platform(void);
int run_series(void);
int run_spec(void);
int run_split(void);
int run_thread_count(void);

/* Rewrites the files that run_pinned reads. */
int run_repin(void);

#endif
