/* cmocka, with the headers that it needs, and a main that can run one test by name. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#ifdef __clang_analyzer__ /* it cannot know that a failed assertion ends the test */
#include <assert.h>
#undef assert_true
#undef assert_non_null
#define assert_true(condition) assert(condition)
#define assert_non_null(pointer) assert(pointer)
#endif

#define TEST(name) static void name(void **state __attribute__((unused)))

/* RUN_TESTS(cmocka_unit_test(first), cmocka_unit_test(second)) */
#define RUN_TESTS(...)                                                                             \
    int main(int argc, char **argv)                                                                \
    {                                                                                              \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        if (argc > 1)                                                                              \
            cmocka_set_test_filter(argv[1]);                                                       \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

#define assert_contains(text, part)                                                                \
    do {                                                                                           \
        if (!strstr(text, part))                                                                   \
            fail_msg("\"%s\" is not in \"%s\"", part, text);                                       \
    } while (0)

/* cmocka's own takes floats. NAN is near nothing. */
#define assert_near(found, expected, margin)                                                       \
    do {                                                                                           \
        double off_by = (found) - (expected);                                                      \
        if (!(off_by <= (margin) && -off_by <= (margin)))                                          \
            fail_msg("%s is %g, not %g", #found, off_by + (expected), (double)(expected));         \
    } while (0)

#include <string.h>

/* A path in a new folder of this test's own, valid until the next call. */
const char *scratch_path(const char *name);
/* The same, for a file that it writes first. */
const char *scratch_file(const char *name, const char *content);

/* Empties that folder; a teardown. */
int scratch_clear(void **state);

/* A path under the real data, valid until the next call. Skips the test where that is absent. */
const char *real_data_path(const char *name);
