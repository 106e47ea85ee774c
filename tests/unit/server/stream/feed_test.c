#include "common/base/clock.h"
#include "common/base/file.h"
#include "server/stream/feed.h"
#include "server/stream/feed_items.h"
#include "tests/support/unit.h"

#include <glob.h>
#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <unistd.h>

static error err;

static feed *open_feed(const char *name, int64_t max_age_us, int64_t max_size)
{
    feed *log = feed_open(scratch_path(name), max_age_us, max_size, &err);
    assert_non_null(log);
    return log;
}

static void publish(feed *log, feed_kind kind, uint32_t vehicle, const char *text)
{
    feed_append(log, &(feed_entry){(uint8_t)kind, vehicle, bytes_of_text(text)});
}

static void publish_many(feed *log, int thousands)
{
    for (int i = 1; i <= thousands * 1000; i++) {
        publish(log, FEED_SAMPLES, 1, "sample");
        if (i % 100 == 0)
            feed_flush(log, 0);
    }
}

/* All from `place` on, with "gap" for each gap. */
static void assert_reads(feed *log, feed_place place, const char *expected)
{
    buffer entries = {0}, text = {0};
    for (bool exists; !(exists = feed_read(log, &place, 0, &entries)) || entries.size > 0;) {
        buffer_printf(&text, "%s", exists ? "" : "gap ");
        feed_entry entry;
        for (bytes rest = buffer_bytes(&entries); feed_take_entry(&rest, &entry);)
            if (entry.kind != 0 && !bytes_equal(entry.payload, bytes_of_text("sample")))
                buffer_printf(&text, "%.*s ", (int)entry.payload.size, entry.payload.data);
        place.offset += entries.size;
    }
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&entries);
    buffer_free(&text);
}

static const char *first_file(const char *pattern)
{
    static char path[4096];
    glob_t found;
    assert_int_equal(glob(scratch_path(pattern), 0, NULL, &found), 0);
    snprintf(path, sizeof path, "%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

TEST(a_place_expires_by_age)
{
    feed *log = open_feed("age", MINUTE_US, 1000000);
    feed_place first = feed_end(log);
    publish(log, FEED_SAMPLES, 1, "old");
    feed_flush(log, MINUTE_US);
    feed_flush(log, 2 * MINUTE_US);
    feed_place second = feed_end(log);
    publish(log, FEED_SAMPLES, 1, "new");
    assert_reads(log, first, "old new ");
    feed_flush(log, 3 * MINUTE_US);
    assert_reads(log, first, "gap new ");
    assert_reads(log, second, "new ");
    feed_place idle = feed_end(log);
    feed_flush(log, DAY_US);
    assert_int_equal(feed_size(log), 0);
    assert_reads(log, idle, "");
    feed_close(log);
}

TEST(a_hold_keeps_entries_up_to_its_own_limit_and_notes_outlast_samples)
{
    feed *log = open_feed("size", DAY_US, 100000);
    feed_allow_holds(log, DAY_US, 300000);
    feed_place stuck = feed_end(log), stuck_in_notes = feed_end(feed_notes(log));
    publish(log, FEED_EVENT, 1, "event");
    publish_many(log, 20);
    assert_reads(log, stuck, "event ");
    publish_many(log, 5);
    assert_in_range(feed_size(log), 250000, 300000);
    assert_reads(log, stuck, "gap ");
    assert_reads(feed_notes(log), stuck_in_notes, "event ");
    feed_hold(log, FEED_NO_HOLD);
    feed_flush(log, 0);
    assert_in_range(feed_size(log), 60000, 100000);
    feed_close(log);
}

TEST(a_made_up_place_is_refused)
{
    feed *log = open_feed("made-up", DAY_US, 1000000);
    feed_place place = feed_end(log);
    publish(log, FEED_SAMPLES, 1, "one");
    feed_flush(log, 0);
    for (uint64_t offset = 1; offset < feed_end(log).offset; offset++)
        assert_reads(log, (feed_place){place.log, offset}, "gap ");
    assert_reads(log, (feed_place){place.log, UINT64_MAX}, "gap one ");
    assert_reads(log, (feed_place){place.log + 1, 0}, "gap one ");
    feed_close(log);
}

TEST(a_place_that_a_power_cut_took_goes_on_with_what_is_published_again)
{
    for (int kept = 0; kept < 3; kept++) {
        feed *log = open_feed("cut", DAY_US, 1000000);
        feed_place start = feed_end(log);
        publish(log, FEED_SAMPLES, 1, "synced");
        off_t synced_size = (off_t)feed_end(log).offset;
        publish(log, FEED_SAMPLES, 1, "torn");
        feed_place seen = feed_end(log);
        feed_close(log);
        assert_int_equal(truncate(first_file("cut/*.v1"), synced_size + (off_t)kept * 5), 0);

        log = open_feed("cut", DAY_US, 1000000);
        publish(log, FEED_SAMPLES, 1, "other");
        publish(log, FEED_SAMPLES, 1, "torn");
        assert_reads(log, seen, "other torn ");
        assert_reads(log, start, "synced other torn ");
        feed_close(log);
        scratch_clear(NULL);
    }
}

TEST(a_lost_file_is_a_gap_and_a_newer_one_is_refused)
{
    feed *log = open_feed("lost", DAY_US, 100000);
    feed_place start = feed_end(log);
    publish_many(log, 1);
    publish(log, FEED_SAMPLES, 1, "lost");
    publish_many(log, 1);
    publish(log, FEED_SAMPLES, 1, "kept");
    feed_close(log);
    assert_int_equal(unlink(first_file("lost/*-*3???.v1")), 0);
    log = open_feed("lost", DAY_US, 100000);
    assert_reads(log, start, "gap kept ");
    feed_close(log);
    scratch_file("lost/0000000000000001-0000000000000000.v2", "");
    assert_null(feed_open(scratch_path("lost"), DAY_US, 100000, &err));
    assert_contains(err.text, "newer version");
}

TEST(a_failed_write_fails_the_next_sync)
{
    feed *log = open_feed("full", DAY_US, 1000000);
    feed_place start = feed_end(log);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){5, usual.rlim_max});
    publish(log, FEED_SAMPLES, 1, "dropped");
    feed_flush(log, 0);
    setrlimit(RLIMIT_FSIZE, &usual);
    assert_false(feed_sync(log, &err));
    publish(log, FEED_SAMPLES, 1, "again");
    assert_true(feed_sync(log, &err));
    assert_reads(log, start, "again ");
    feed_close(log);
}

TEST(erasure_reaches_the_files_and_keeps_places)
{
    feed *log = open_feed("erase", DAY_US, 1000000);
    feed_place start = feed_end(log);
    publish(log, FEED_EVENT, 2, "private");
    feed_place middle = feed_end(log);
    publish(log, FEED_EVENT, 1, "kept");
    assert_true(feed_erase(log, 2, &err));
    assert_reads(log, start, "kept ");
    assert_reads(log, middle, "kept ");
    buffer content = {0};
    for (int i = 0; i < 2; i++) {
        assert_true(
            file_read(first_file(i ? "erase/*.v1" : "erase/notes/*.v1"), 1000, &content, &err));
        assert_non_null(memmem(content.data, content.size, "kept", 4));
        assert_null(memmem(content.data, content.size, "private", 7));
    }
    buffer_free(&content);
    feed_close(log);
}

RUN_TESTS(cmocka_unit_test(a_place_expires_by_age),
          cmocka_unit_test(a_hold_keeps_entries_up_to_its_own_limit_and_notes_outlast_samples),
          cmocka_unit_test(a_made_up_place_is_refused),
          cmocka_unit_test(a_place_that_a_power_cut_took_goes_on_with_what_is_published_again),
          cmocka_unit_test(a_lost_file_is_a_gap_and_a_newer_one_is_refused),
          cmocka_unit_test(a_failed_write_fails_the_next_sync),
          cmocka_unit_test(erasure_reaches_the_files_and_keeps_places))
