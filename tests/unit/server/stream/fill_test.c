#include "common/base/buffer.h"
#include "common/base/clock.h"
#include "server/stream/fill.h"
#include "server/stream/value.h"
#include "tests/support/unit.h"

/* `track` is like "0:1 1:2 4:9o"; i marks an invalid sample, and o an outlier. */
static void assert_fills(signal_def signal, const char *track, const char *expected)
{
    signal.factor = 1;
    signal.type = SIGNAL_SIGNED;
    fill_state state = {0};
    sample_list filled = {0};
    for (char *at = (char *)track; *at; at += strspn(at, "io ")) {
        sample next = {.time_us = (int64_t)(strtod(at, &at) * 1e6)};
        next.raw = (uint64_t)strtol(at + 1, &at, 10);
        next.quality = *at == 'i' ? QUALITY_INVALID : *at == 'o' ? QUALITY_OUTLIER : 0;
        fill_before(&state, &signal, &next, 15 * SECOND_US, &filled);
    }
    buffer text = {0};
    for (size_t i = 0; i < filled.count; i++)
        buffer_printf(&text, "%s%g:%g", i ? " " : "", (double)filled.items[i].time_us / 1e6,
                      sample_value(&signal, &filled.items[i]));
    assert_string_equal(buffer_text(&text), expected);
    buffer_free(&text);
    free(filled.items);
}

static signal_def each_second(signal_kind kind)
{
    return (signal_def){.kind = kind, .period_us = SECOND_US};
}

TEST(each_kind_is_filled_in_its_own_way)
{
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:10 4:40", "2:20 3:30");
    assert_fills(each_second(SIGNAL_STATE), "0:0 1:10 4:40", "2:10 3:10");
    assert_fills(each_second(SIGNAL_COUNTER), "0:0 1:10 3:20", "2:15");
    assert_fills(each_second(SIGNAL_COUNTER), "0:9 1:10 3:0", "2:10");
    assert_fills(each_second(SIGNAL_ANGLE), "0:0 1:340 4:10", "2:350 3:0");
    assert_fills(each_second(SIGNAL_LONGITUDE), "0:0 1:178 4:-176", "2:-180 3:-178");
}

TEST(jitter_and_long_gaps_are_left_alone)
{
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:0 2.5:0 3:0", "");
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:0 16.1:0", "");
}

TEST(silence_under_a_dead_band_is_no_gap)
{
    signal_def signal = each_second(SIGNAL_PHYSICAL);
    signal.deadband = 1;
    assert_fills(signal, "0:0 1:5 9:20", "");
    signal.longest_silence_us = 5 * SECOND_US;
    assert_fills(signal, "0:0 1:5 6:5 12:9", "");
    assert_fills(signal, "0:0 1:5 6:5 16:7", "11:6");
}

TEST(a_source_slower_than_its_rate_sets_the_beat)
{
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 5:0 10:0 15:0", "");
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 5:0 15:10", "10:5");
    assert_fills((signal_def){.kind = SIGNAL_PHYSICAL}, "0:0 1:0 2:0 5:0", "");
}

TEST(an_outlier_is_bridged_and_an_invalid_sample_is_not)
{
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:1 2:900o 3:3", "2:2");
    assert_fills(each_second(SIGNAL_PHYSICAL), "0:0 1:1 4:0i 7:3", "");
}

RUN_TESTS(cmocka_unit_test(each_kind_is_filled_in_its_own_way),
          cmocka_unit_test(jitter_and_long_gaps_are_left_alone),
          cmocka_unit_test(silence_under_a_dead_band_is_no_gap),
          cmocka_unit_test(a_source_slower_than_its_rate_sets_the_beat),
          cmocka_unit_test(an_outlier_is_bridged_and_an_invalid_sample_is_not))
