/* Selection, sampler and collector together, as a config drives them. */
#include "agent/sample/collector.h"

#include "tests/support/unit.h"

enum { WHEEL, COUNTER, RPM, OBD_SPEED, SOURCES };

static struct {
    agent_config *config;
    signal_selection chosen;
    collector *collector;
    sample_list out;
    outlier_counts outliers;
    error err;
} rig;

static int stop(void **state)
{
    (void)state;
    collector_free(rig.collector);
    signal_selection_free(&rig.chosen);
    agent_config_free(rig.config);
    free(rig.out.items);
    memset(&rig, 0, sizeof rig);
    return 0;
}

static bool start(const char *ini, signal_selection_options options)
{
    stop(NULL);
    char *names[] = {"Wheels.Left", "Wheels.Counter", "Engine.Rpm", "speed"};
    signal_def defs[SOURCES];
    for (size_t i = 0; i < SOURCES; i++)
        defs[i] =
            (signal_def){names[i], "", "", "", .factor = 0.1, .bits = 16, .kind = SIGNAL_PHYSICAL};
    rig.config = agent_config_new();
    assert_true(agent_config_read_file(rig.config, scratch_file("agent.conf", ini), &rig.err));
    if (!signal_selection_make(rig.config, &(signal_list){defs, SOURCES}, options, &rig.chosen,
                               &rig.err))
        return false;
    rig.collector = collector_new(&rig.chosen, SOURCES, options.lossless);
    return true;
}

static void give(sample item)
{
    collector_take(rig.collector, &(sample_list){&item, 1}, &rig.out, &rig.outliers);
}

static void give_steady(uint32_t source, uint64_t raw, int64_t from_ms, int64_t to_ms,
                        int64_t step_ms)
{
    for (int64_t ms = from_ms; ms < to_ms; ms += step_ms)
        give((sample){ms * MILLISECOND_US, raw, source, SENDER_NONE});
}

static const signal_def *chosen(const char *name)
{
    const signal_list *signals = &rig.chosen.catalog->signals;
    for (size_t i = 0; i < signals->count; i++)
        if (strcmp(signals->items[i].name, name) == 0)
            return &signals->items[i];
    return NULL;
}

TEST(without_sections_every_signal_goes_once_a_second)
{
    assert_true(start("", (signal_selection_options){0}));
    give_steady(WHEEL, 5, 0, 10000, 10);
    assert_int_equal(rig.out.count, 10);
}

TEST(the_most_specific_section_wins_whatever_the_order)
{
    assert_true(start(
        "[signal wheels.left]\nrate = 10Hz\n[signal Wheels.*]\nrate = 5s\n[signal *]\nrate = off\n",
        (signal_selection_options){0}));
    assert_int_equal(chosen("Wheels.Left")->period_us, 100000);
    assert_int_equal(chosen("Wheels.Counter")->period_us, 5 * SECOND_US);
    assert_null(chosen("Engine.Rpm"));
    assert_false(collector_wants(rig.collector, RPM));
}

TEST(a_mapped_signal_is_sent_though_its_source_is_off_and_replaces_the_built_in_one)
{
    assert_true(start("[signal *]\nrate = off\n[signal speed]\nfrom = Wheels.Left\nscale = 3.6\n",
                      (signal_selection_options){0}));
    assert_int_equal(rig.chosen.catalog->signals.count, 1);
    assert_string_equal(chosen("speed")->unit, "km/h");
    give((sample){0, 7, OBD_SPEED});
    give((sample){0, 100, WHEEL});
    assert_int_equal(rig.out.count, 1);
    assert_float_equal(signal_value(chosen("speed"), rig.out.items[0].raw), 36, 1e-4);
}

TEST(a_mapping_from_no_signal_names_the_nearest)
{
    assert_false(start("\n[signal rpm]\nfrom = Engine.Rmp\n", (signal_selection_options){0}));
    assert_contains(rig.err.text, "agent.conf:2: [signal rpm] from");
    assert_contains(rig.err.text, "did you mean Engine.Rpm?");
}

TEST(a_signal_that_comes_once_a_period_loses_nothing_to_jitter)
{
    assert_true(start("", (signal_selection_options){0}));
    for (int64_t second = 1; second <= 20; second++)
        give((sample){second * SECOND_US + (second % 2 ? 5000 : -5000), 1, WHEEL});
    assert_int_equal(rig.out.count, 20);
}

TEST(a_dead_band_sends_changes_and_a_snapshot_each_minute)
{
    assert_true(start("[signal *]\ndeadband = 0.5\n", (signal_selection_options){0}));
    give_steady(WHEEL, 100, 0, 10000, 100);
    give_steady(WHEEL, 104, 10000, 20000, 100);
    assert_int_equal(rig.out.count, 1);
    give_steady(WHEEL, 105, 20000, 141000, 100);
    assert_int_equal(rig.out.count, 4);
    assert_int_equal(rig.out.items[1].time_us, 20 * SECOND_US);
    assert_int_equal(rig.out.items[3].time_us, 140 * SECOND_US);
}

TEST(invalid_is_sent_when_it_begins_and_the_value_when_it_ends)
{
    assert_true(start("[signal *]\ndeadband = 0\n", (signal_selection_options){0}));
    give_steady(WHEEL, 100, 0, 2000, 100);
    for (int64_t ms = 2000; ms < 9000; ms += 100)
        give((sample){ms * MILLISECOND_US, 0, WHEEL, SENDER_NONE, QUALITY_INVALID});
    give_steady(WHEEL, 100, 9000, 12000, 100);
    assert_int_equal(rig.out.count, 3);
    assert_int_equal(rig.out.items[1].quality, QUALITY_INVALID);
    assert_int_equal(rig.out.items[2].time_us, 9 * SECOND_US);
}

TEST(an_outlier_travels_and_costs_no_other_sample_its_place)
{
    assert_true(start("", (signal_selection_options){0}));
    give((sample){0, 500, OBD_SPEED});
    give((sample){SECOND_US, 60000, OBD_SPEED});
    give((sample){SECOND_US, 60000, RPM});
    give((sample){SECOND_US + 100000, 60000, OBD_SPEED});
    give((sample){SECOND_US + 200000, 501, OBD_SPEED});
    assert_int_equal(rig.outliers.range, 2);
    assert_int_equal(rig.out.count, 4);
    assert_int_equal(rig.out.items[1].quality, QUALITY_OUTLIER);
    assert_int_equal(rig.out.items[2].quality, QUALITY_MEASURED);
    assert_int_equal(rig.out.items[3].raw, 501);
}

TEST(a_well_known_signal_follows_one_sender_until_that_falls_silent)
{
    assert_true(start("", (signal_selection_options){0}));
    for (int64_t second = 0; second < 20; second++) {
        if (second < 10)
            give((sample){second * SECOND_US, 500, OBD_SPEED, .sender = 1});
        give((sample){second * SECOND_US + 1, 510, OBD_SPEED, .sender = 2});
    }
    assert_int_equal(rig.out.count, 16);
    assert_int_equal(rig.out.items[9].sender, 1);
    assert_int_equal(rig.out.items[10].sender, 2);
}

TEST(lossless_sends_everything_whatever_the_sections_say)
{
    assert_true(start("[signal *]\nrate = off\n",
                      (signal_selection_options){.lossless = true, .slowdown = 4}));
    give_steady(OBD_SPEED, 60000, 0, 1000, 10);
    assert_int_equal(rig.out.count, 100);
    assert_int_equal(rig.out.items[99].quality, QUALITY_MEASURED);
}

TEST(a_slowdown_divides_every_rate)
{
    assert_true(start("[signal speed]\nrate = all\n", (signal_selection_options){.slowdown = 4}));
    assert_int_equal(chosen("Engine.Rpm")->period_us, 4 * SECOND_US);
    assert_int_equal(chosen("speed")->period_us, 400000);
}

RUN_TESTS(
    cmocka_unit_test_teardown(without_sections_every_signal_goes_once_a_second, stop),
    cmocka_unit_test_teardown(the_most_specific_section_wins_whatever_the_order, stop),
    cmocka_unit_test_teardown(
        a_mapped_signal_is_sent_though_its_source_is_off_and_replaces_the_built_in_one, stop),
    cmocka_unit_test_teardown(a_mapping_from_no_signal_names_the_nearest, stop),
    cmocka_unit_test_teardown(a_signal_that_comes_once_a_period_loses_nothing_to_jitter, stop),
    cmocka_unit_test_teardown(a_dead_band_sends_changes_and_a_snapshot_each_minute, stop),
    cmocka_unit_test_teardown(invalid_is_sent_when_it_begins_and_the_value_when_it_ends, stop),
    cmocka_unit_test_teardown(an_outlier_travels_and_costs_no_other_sample_its_place, stop),
    cmocka_unit_test_teardown(a_well_known_signal_follows_one_sender_until_that_falls_silent, stop),
    cmocka_unit_test_teardown(lossless_sends_everything_whatever_the_sections_say, stop),
    cmocka_unit_test_teardown(a_slowdown_divides_every_rate, stop))
