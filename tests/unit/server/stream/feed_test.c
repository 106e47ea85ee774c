#include "common/base/clock.h"
#include "server/stream/feed.h"
#include "tests/support/unit.h"

static void publish(feed *log, uint32_t vehicle, const char *text)
{
    feed_append(log, &(feed_entry){1, vehicle, bytes_of_text(text)});
}

/* NULL stands for a place that has expired. */
static void assert_reads(feed *log, feed_place place, const char *expected)
{
    buffer entries = {0};
    assert_int_equal(feed_read(log, place, 0, &entries), expected != NULL);
    bytes rest = buffer_bytes(&entries);
    feed_entry entry = {0};
    while (feed_take_entry(&rest, &entry) && entry.kind == 0)
        continue;
    assert_true(!expected || bytes_equal(entry.payload, bytes_of_text(expected)));
    buffer_free(&entries);
}

TEST(a_place_expires_by_age)
{
    feed *log = feed_open(scratch_path("age"), MINUTE_US, 1000000);
    feed_place first = feed_end(log);
    publish(log, 1, "old");
    feed_flush(log, MINUTE_US);
    feed_place second = feed_end(log);
    publish(log, 1, "new");
    assert_reads(log, first, "old");
    feed_flush(log, 2 * MINUTE_US);
    assert_reads(log, first, NULL);
    assert_reads(log, second, "new");
    feed_flush(log, DAY_US);
    assert_reads(log, feed_end(log), "");
    feed_close(log);
}

TEST(a_subscriber_that_never_reads_costs_no_more_than_the_size_limit)
{
    feed *log = feed_open(scratch_path("size"), DAY_US, 200000);
    feed_place stuck = feed_end(log);
    for (int i = 0; i < 100000; i++)
        publish(log, 1, "sample");
    assert_in_range(feed_size(log), 100000, 270000);
    assert_reads(log, stuck, NULL);
    assert_reads(log, feed_start(log), "sample");
    feed_close(log);
}

TEST(a_made_up_place_is_refused)
{
    feed *log = feed_open(scratch_path("made-up"), DAY_US, 1000000);
    feed_place place = feed_end(log);
    publish(log, 1, "one");
    assert_reads(log, (feed_place){place.log, 1}, NULL);
    assert_reads(log, (feed_place){place.log, UINT64_MAX}, NULL);
    assert_reads(log, (feed_place){place.log + 1, 0}, NULL);
    feed_close(log);
}

TEST(places_outlive_a_clean_restart_but_not_a_crash)
{
    feed *log = feed_open(scratch_path("restart"), DAY_US, 1000000);
    feed_place place = feed_end(log);
    assert_reads(log, place, "");
    publish(log, 2, "erased");
    publish(log, 1, "kept");
    feed_erase(log, 2);
    feed_close(log);
    feed *again = feed_open(scratch_path("restart"), DAY_US, 1000000);
    assert_reads(again, place, "kept");
    feed *after_crash = feed_open(scratch_path("restart"), DAY_US, 1000000);
    publish(after_crash, 1, "other");
    assert_reads(after_crash, place, NULL);
    feed_close(again);
    feed_close(after_crash);
}

RUN_TESTS(cmocka_unit_test(a_place_expires_by_age),
          cmocka_unit_test(a_subscriber_that_never_reads_costs_no_more_than_the_size_limit),
          cmocka_unit_test(a_made_up_place_is_refused),
          cmocka_unit_test(places_outlive_a_clean_restart_but_not_a_crash))
