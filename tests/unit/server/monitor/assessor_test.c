#include "server/monitor/assessor.h"

#include "common/base/memory.h"
#include "common/base/random.h"
#include "tests/support/unit.h"

#include <math.h>
#include <stdio.h>

enum { TRIPS = CORE_STAGES, FENCES, KAFKA, PARTS };

#define A_MONDAY_US (INT64_C(1704067200) * SECOND_US)

/* A server on simulated time. */
typedef struct {
    assessor assessor;
    observation now;
    prng random;
    double rate;          /* records a second, on average */
    double shares[PARTS]; /* of its thread's time; the pipelines' includes the applications' */
    bool is_silent[PARTS];
} rig;

static rig *rig_new(double rate)
{
    static const char *const NAMES[PARTS] = {"ingest",  "journal", "pipelines", "checkpoints",
                                             "archive", "trips",   "fences",    "kafka"};
    rig *self = memory_new(1, sizeof *self);
    self->rate = rate;
    self->now = (observation){{HOUR_US, A_MONDAY_US}, .stage_count = PARTS};
    for (size_t i = 0; i < PARTS; i++) {
        snprintf(self->now.stages[i].name, STAGE_NAME_SIZE, "%s", NAMES[i]);
        self->now.stages[i].kind = i == KAFKA   ? PART_SINK
                                   : i >= TRIPS ? PART_APPLICATION
                                                : PART_STAGE;
    }
    return self;
}

static uint64_t poisson(prng *random, double mean)
{
    if (mean > 20)
        return (uint64_t)(mean + (prng_unit(random) - 0.5) * sqrt(12 * mean));
    uint64_t count = 0;
    double left = exp(mean);
    while ((left *= prng_unit(random)) > 1)
        count++;
    return count;
}

static void step(rig *self, int64_t seconds)
{
    observation *now = &self->now;
    now->time.steady_us += seconds * SECOND_US;
    now->time.utc_us += seconds * SECOND_US;
    now->connections = (uint64_t)(2 * self->rate);
    uint64_t records = poisson(&self->random, self->rate * (double)seconds);
    for (size_t i = 0; i < now->stage_count; i++) {
        stage_reading *stage = &now->stages[i];
        stage->busy_us += (int64_t)(self->shares[i] * (double)seconds * SECOND_US);
        stage->items += self->is_silent[i] ? 0 : records;
        stage->beat_us = self->is_silent[i] ? stage->beat_us : now->time.steady_us;
    }
    assessor_take(&self->assessor, now);
}

static void run(rig *self, int seconds)
{
    while (seconds-- > 0)
        step(self, 1);
}

static const server_alert *only_alert(const rig *self, trouble_kind kind, const char *subject)
{
    const server_alerts *alerts = &self->assessor.shown.alerts;
    assert_int_equal(alerts->raised, 1);
    assert_int_equal(alerts->items->trouble.kind, kind);
    assert_string_equal(alerts->items->trouble.subject, subject);
    return alerts->items;
}

static int thread_of(int part)
{
    return part <= STAGE_JOURNAL ? STAGE_INGEST : part == STAGE_ARCHIVE ? part : STAGE_PIPELINES;
}

static void hang(rig *self, int part, bool hangs)
{
    for (int i = 0; i < KAFKA; i++)
        self->is_silent[i] = hangs && thread_of(i) == thread_of(part);
    self->now.stages[part].is_working = hangs;
    if (part >= TRIPS)
        self->now.stages[STAGE_PIPELINES].is_working = hangs;
}

TEST(any_stage_that_stalls_raises_one_alert_within_ten_seconds)
{
    for (int part = 0; part < KAFKA; part++) {
        rig *server = rig_new(500);
        run(server, 60);
        assert_int_equal(server->assessor.shown.alerts.raised, 0);
        hang(server, part, true);
        run(server, 9);
        const char *name = server->now.stages[part].name;
        only_alert(server, TROUBLE_STALLED, name);
        assert_int_equal(server->assessor.shown.bottleneck, part);
        run(server, 600);
        assert_int_equal(only_alert(server, TROUBLE_STALLED, name)->until_us, 0);
        hang(server, part, false);
        run(server, 1);
        assert_int_equal(only_alert(server, TROUBLE_STALLED, name)->until_us,
                         server->now.time.utc_us);
        free(server);
    }
}

TEST(a_stream_that_is_cut_off_raises_one_alert_within_ten_seconds)
{
    const double rates[] = {3, 50, 30000};
    for (size_t i = 0; i < COUNT_OF(rates); i++) {
        rig *server = rig_new(rates[i]);
        run(server, 120);
        server->rate = 0;
        run(server, 9);
        only_alert(server, TROUBLE_CUT_OFF, "ingest");
        run(server, 3600);
        assert_int_equal(only_alert(server, TROUBLE_CUT_OFF, "ingest")->until_us, 0);
        free(server);
    }
}

static void run_node(rig *self, int seconds, bool has_store, bool has_bus)
{
    cluster_reading *seen = &self->now.cluster;
    for (seen->is_node = true; seconds > 0; seconds--) {
        seen->store_us = has_store ? self->now.time.steady_us : seen->store_us;
        seen->bus_us = has_bus ? self->now.time.steady_us : seen->bus_us;
        step(self, 1);
    }
}

TEST(a_lost_engine_and_partitions_without_a_worker_raise_one_alert_each)
{
    const char *const subjects[] = {"postgresql", "nats", "workers"};
    const trouble_kind kinds[] = {TROUBLE_STORE, TROUBLE_BUS, TROUBLE_STALLED};
    for (int lost = 0; lost < 3; lost++) {
        rig *node = rig_new(500);
        node->now.cluster.unheld_partitions = 16; /* until the first worker has started */
        run_node(node, 5, true, true);
        node->now.cluster.unheld_partitions = 0;
        run_node(node, 60, true, true);
        assert_int_equal(node->assessor.shown.alerts.raised, 0);
        node->now.cluster.unheld_partitions = lost == 2;
        run_node(node, lost == 2 ? 3 : 9, lost != 0, lost != 1);
        only_alert(node, kinds[lost], subjects[lost]);
        run_node(node, 600, lost != 0, lost != 1);
        assert_int_equal(only_alert(node, kinds[lost], subjects[lost])->until_us, 0);
        free(node);
    }
}

TEST(a_lost_node_raises_one_alert_that_ends_by_itself)
{
    rig *node = rig_new(500);
    run_node(node, 60, true, true);
    node->now.cluster.node_lost_us = node->now.time.steady_us;
    run_node(node, 1, true, true);
    assert_int_equal(only_alert(node, TROUBLE_NODE, "cluster")->until_us, 0);
    run_node(node, 600, true, true);
    assert_int_not_equal(only_alert(node, TROUBLE_NODE, "cluster")->until_us, 0);
    free(node);
}

TEST(a_fleet_that_goes_home_is_not_cut_off)
{
    rig *server = rig_new(50);
    for (int vehicles = 100; vehicles >= 0; vehicles--) {
        server->rate = vehicles / 2.0;
        run(server, 30);
    }
    run(server, 600);
    assert_int_equal(server->assessor.shown.alerts.raised, 0);
    free(server);
}

TEST(a_machine_that_was_suspended_has_not_stalled)
{
    rig *server = rig_new(500);
    run(server, 60);
    hang(server, STAGE_JOURNAL, true);
    step(server, 3600);
    hang(server, STAGE_JOURNAL, false);
    run(server, 60);
    assert_int_equal(server->assessor.shown.alerts.raised, 0);
    free(server);
}

TEST(repeats_within_half_an_hour_are_one_alert)
{
    rig *server = rig_new(500);
    for (int repeat = 0; repeat < 6; repeat++) {
        run(server, repeat < 5 ? 300 : 1900);
        if (repeat == 5)
            assert_int_equal(only_alert(server, TROUBLE_STALLED, "checkpoints")->repeats, 4);
        hang(server, STAGE_CHECKPOINTS, true);
        run(server, 20);
        hang(server, STAGE_CHECKPOINTS, false);
    }
    assert_int_equal(server->assessor.shown.alerts.raised, 2);
    free(server);
}

TEST(a_sink_that_takes_nothing_of_its_backlog_has_stalled)
{
    rig *server = rig_new(500);
    run(server, 60);
    stage_reading *sink = &server->now.stages[KAFKA];
    server->is_silent[KAFKA] = true;
    run(server, 60);
    assert_int_equal(server->assessor.shown.alerts.raised, 0);
    for (int second = 0; second < 9; second++) {
        sink->queue += 1000;
        sink->delay_us += SECOND_US;
        run(server, 1);
    }
    only_alert(server, TROUBLE_SINK, "kafka");
    assert_int_equal(server->assessor.shown.bottleneck, KAFKA);
    free(server);
}

static int bottleneck_at(const double shares[PARTS])
{
    rig *server = rig_new(500);
    memcpy(server->shares, shares, sizeof server->shares);
    run(server, 30);
    int found = server->assessor.shown.bottleneck;
    free(server);
    return found;
}

TEST(the_bottleneck_is_the_busiest_part_of_a_saturated_thread)
{
    typedef double shares[PARTS];
    assert_int_equal(bottleneck_at((shares){0.3, 0.3, 0.5, 0.1, 1}), NO_STAGE);
    assert_int_equal(bottleneck_at((shares){0.2, 0.7, 0.5}), STAGE_JOURNAL);
    assert_int_equal(bottleneck_at((shares){0.2, 0.7, 0.3, 0.7}), STAGE_CHECKPOINTS);
    assert_int_equal(bottleneck_at((shares){0, 0, 0.9, 0.1, [FENCES] = 0.2}), STAGE_PIPELINES);
    assert_int_equal(bottleneck_at((shares){0, 0, 0.9, 0.1, [FENCES] = 0.6}), FENCES);
}

typedef struct {
    double size, early_h; /* days differ by a quarter, and by half an hour either way */
    bool is_weekend;
} day;

static double hump(double hour, double peak_h, double width_h)
{
    return exp(-pow((hour - peak_h) / width_h, 2));
}

/* From 1 at night to about 80 in a rush hour. */
static double load_at(const day *today, double hour)
{
    hour += today->early_h;
    double rush = today->is_weekend ? 0 : 70 * hump(hour, 8, 1) + 65 * hump(hour, 17.5, 1.3);
    return today->size * (1 + 20 * hump(hour, 13, 4.5) + rush);
}

/* Each hour's load is `factor` times what is normal. */
static void live(rig *self, double peak_rate, int hours, double factor)
{
    for (int minute = 0; minute < 60 * hours; minute++) {
        int64_t since_us = self->now.time.utc_us - A_MONDAY_US, days = since_us / DAY_US;
        prng of_day = {(uint64_t)days + (uint64_t)peak_rate};
        day today = {0.75 + prng_unit(&of_day) / 2, prng_unit(&of_day) - 0.5, days % 7 >= 5};
        double load = factor * load_at(&today, (double)(since_us % DAY_US) / HOUR_US) / 80;
        self->rate = peak_rate * load;
        self->now.stages[STAGE_JOURNAL].delay_us =
            (int64_t)((2 + 20 * load) * (0.5 + prng_unit(&self->random)) * MILLISECOND_US);
        self->now.stages[STAGE_PIPELINES].delay_us =
            prng_between(&self->random, 0, 99) ? 5 * MILLISECOND_US : 3 * SECOND_US;
        for (int turn = 0; turn < 60; turn++) {
            self->now.host.process_cpu_s += load * peak_rate / 15000;
            step(self, 1);
        }
    }
}

static void live_through_weeks(double peak_rate)
{
    rig *server = rig_new(0);
    server->now.stage_count = CORE_STAGES;
    const assessment *seen = &server->assessor.shown;
    live(server, peak_rate, 3 * HOURS_IN_WEEK, 1); /* limits apply from the second on */
    uint64_t false_alerts = seen->alerts.raised;
    print_message("%llu false alerts\n", (unsigned long long)false_alerts);
    assert_in_range(false_alerts, 0, 2);

    /* Each load is usual at the other's hour. */
    live(server, peak_rate, 2, 1);
    live(server, peak_rate, 1, 40);
    assert_int_equal(seen->alerts.raised, false_alerts + 1);
    live(server, peak_rate, 5, 1);
    assert_int_not_equal(seen->alerts.items[false_alerts].until_us, 0);
    live(server, peak_rate, 1, 0.05);
    assert_int_equal(seen->alerts.raised, false_alerts + 2);
    assert_string_equal(seen->alerts.items[false_alerts + 1].trouble.subject, "records_per_second");
    free(server);
}

TEST(weeks_of_rush_hours_raise_at_most_two_alerts_and_a_load_at_the_wrong_hour_raises_one)
{
    live_through_weeks(15000);
    live_through_weeks(50);
}

TEST(one_bad_day_teaches_nothing)
{
    baseline *learned = memory_new(1, sizeof *learned);
    const double weeks[] = {100, 9000, 110, 0};
    for (int64_t week = 0; week < 4; week++)
        for (int64_t minute = 0; minute < 60; minute++)
            baseline_learn(learned, A_MONDAY_US + week * 7 * DAY_US + minute * MINUTE_US,
                           weeks[week]);
    usual_range usual = baseline_usual(learned, A_MONDAY_US + 28 * DAY_US + 30 * MINUTE_US);
    assert_true(usual.weeks == 4 && usual.lowest == 100 && usual.highest == 110);
    assert_int_equal(baseline_usual(learned, A_MONDAY_US + 29 * DAY_US).weeks, 0);
    free(learned);
}

RUN_TESTS(cmocka_unit_test(any_stage_that_stalls_raises_one_alert_within_ten_seconds),
          cmocka_unit_test(a_stream_that_is_cut_off_raises_one_alert_within_ten_seconds),
          cmocka_unit_test(a_lost_engine_and_partitions_without_a_worker_raise_one_alert_each),
          cmocka_unit_test(a_lost_node_raises_one_alert_that_ends_by_itself),
          cmocka_unit_test(a_fleet_that_goes_home_is_not_cut_off),
          cmocka_unit_test(a_machine_that_was_suspended_has_not_stalled),
          cmocka_unit_test(repeats_within_half_an_hour_are_one_alert),
          cmocka_unit_test(a_sink_that_takes_nothing_of_its_backlog_has_stalled),
          cmocka_unit_test(the_bottleneck_is_the_busiest_part_of_a_saturated_thread),
          cmocka_unit_test(
              weeks_of_rush_hours_raise_at_most_two_alerts_and_a_load_at_the_wrong_hour_raises_one),
          cmocka_unit_test(one_bad_day_teaches_nothing))
