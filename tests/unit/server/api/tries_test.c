#include "common/base/clock.h"
#include "server/api/tries.h"
#include "tests/support/unit.h"

#include <stdio.h>

static void guess(tries *limit, bytes address, int count, int64_t now_us)
{
    for (int i = 0; i < count; i++) {
        char secret[24];
        snprintf(secret, sizeof secret, "guess-%d", i);
        tries_note_wrong(limit, address, secret, now_us);
    }
}

TEST(an_address_waits_after_ten_different_wrong_tokens)
{
    tries *limit = tries_new();
    bytes here = bytes_of_text("here");
    tries_note_right(limit, "known");
    guess(limit, here, 9, SECOND_US);
    guess(limit, here, 9, SECOND_US);
    assert_int_equal(tries_wait_us(limit, here, "new", SECOND_US), 0);

    guess(limit, here, 10, 101 * SECOND_US);
    assert_int_equal(tries_wait_us(limit, here, "new", 101 * SECOND_US), 200 * SECOND_US);
    assert_int_equal(tries_wait_us(limit, here, "known", 101 * SECOND_US), 0);
    assert_int_equal(tries_wait_us(limit, bytes_of_text("there"), "new", 101 * SECOND_US), 0);

    assert_int_equal(tries_wait_us(limit, here, "new", 301 * SECOND_US), 0);
    guess(limit, here, 9, 301 * SECOND_US);
    assert_int_equal(tries_wait_us(limit, here, "new", 301 * SECOND_US), 0);
    tries_free(limit);
}

RUN_TESTS(cmocka_unit_test(an_address_waits_after_ten_different_wrong_tokens))
