#include "common/base/clock.h"
#include "server/sink/notify/digest.h"
#include "tests/support/unit.h"

#include <stdio.h>
#include <stdlib.h>

#define REPEAT_US (10 * MINUTE_US)

static void take(json_t *state, uint32_t vehicle, uint64_t id, const char *line)
{
    digest_take(state,
                &(digest_event){vehicle, vehicle == 1 ? "van" : "cab", "brake", id,
                                strcmp(line, "withdrawn") == 0, strcmp(line, "late") == 0, line});
}

/* "SUBJECT|TEXT", or "" where nothing is due. The state passes through text, as at a restart. */
static const char *send_at(json_t **state, int64_t second)
{
    static char message[4096];
    char *saved = json_dumps(*state, 0);
    json_decref(*state);
    *state = json_loads(saved, 0, NULL);
    free(saved);
    buffer subject = {0}, text = {0};
    int64_t now_us = DAY_US + second * SECOND_US;
    *message = '\0';
    if (digest_compose(*state, REPEAT_US, now_us, &subject, &text)) {
        snprintf(message, sizeof message, "%s|%s", buffer_text(&subject), buffer_text(&text));
        digest_sent(*state, REPEAT_US, now_us);
    }
    buffer_free(&subject);
    buffer_free(&text);
    return message;
}

TEST(the_first_goes_at_once_and_its_repeats_together_later)
{
    json_t *digest = json_object();
    take(digest, 1, 1, "first");
    assert_string_equal(send_at(&digest, 0), "van: brake|first\n");
    for (uint64_t id = 1; id <= 6; id++) /* with the first again, as after a crash */
        take(digest, 1, id, id == 6 ? "late" : "again");
    take(digest, 2, 7, "late");
    assert_string_equal(send_at(&digest, 29), "");
    assert_string_equal(send_at(&digest, 30), "cab: brake (late)|late\n");
    assert_string_equal(send_at(&digest, 599), "");
    assert_string_equal(send_at(&digest, 600), "van: brake, and 4 more|again\nagain\nagain\n"
                                               "  and 2 more of these, 1 late\n");
    assert_string_equal(send_at(&digest, 5000), "");
    take(digest, 1, 1, "withdrawn");
    assert_string_equal(send_at(&digest, -5000), "van: brake (withdrawn)|withdrawn\n");
    take(digest, 1, 8, "erased");
    take(digest, 2, 9, "kept");
    digest_forget(digest, 1);
    assert_string_equal(send_at(&digest, 9000), "cab: brake|kept\n");
    json_decref(digest);
}

TEST(a_storm_across_the_fleet_is_one_message_that_counts_it_all)
{
    json_t *digest = json_object();
    for (uint32_t vehicle = 1; vehicle <= 2300; vehicle++)
        take(digest, vehicle, vehicle, "x");
    assert_int_equal(json_object_size(json_object_get(digest, "groups")), 2000);
    assert_int_equal(json_object_size(json_object_get(digest, "seen")), 2000);
    const char *message = send_at(&digest, 0);
    assert_contains(message, "van: brake, and 2299 more|x\n");
    assert_contains(message, "x\nand 2200 more, which are in history\n");
    take(digest, 5000, 5000, "new");
    assert_string_equal(send_at(&digest, 30), "cab: brake|new\n");
    json_decref(digest);
}

RUN_TESTS(cmocka_unit_test(the_first_goes_at_once_and_its_repeats_together_later),
          cmocka_unit_test(a_storm_across_the_fleet_is_one_message_that_counts_it_all))
