/* Life in a vehicle, on simulated time. */
#include "tests/support/model_drive.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

static model_drive *drive;
static model_samples samples;

static bool sync_fails;

/* Stands in front of the C library's, for the spool. */
int fdatasync(int descriptor)
{
    (void)descriptor;
    errno = EIO;
    return sync_fails ? -1 : 0;
}

static int stop(void **state)
{
    model_drive_free(drive);
    free(samples.items);
    samples = (model_samples){0};
    return scratch_clear(state);
}

static void park_and_drain(void)
{
    drive->driving = false;
    drive->online = true;
    model_drive_run(drive, MINUTE_US);
    assert_true(exchange_is_drained(core_exchange(drive->core)));
    samples = model_drive_samples(drive);
}

static void assert_each_second_once(size_t count)
{
    assert_int_equal(samples.count, count);
    for (size_t i = 0; i < samples.count; i++)
        assert_int_equal(samples.items[i].true_us, TRUE_START_US + (int64_t)i * SECOND_US);
}

static void assert_true_times(size_t from, size_t to)
{
    for (size_t i = from; i < to; i++)
        assert_true(llabs(samples.items[i].time_us - samples.items[i].true_us) <=
                    100 * MILLISECOND_US);
}

static void drive_under_clock_errors(const int64_t errors_us[3])
{
    drive->online = true;
    for (size_t i = 0; i < 3; i++) {
        core_hear_system_clock(drive->core, drive->true_us - drive->boot_us,
                               drive->true_us + errors_us[i], false);
        model_drive_run(drive, 20 * SECOND_US);
    }
    park_and_drain();
    assert_each_second_once(60);
}

TEST(samples_from_before_the_time_is_known_get_their_true_time)
{
    drive = model_drive_new("");
    core_hear_system_clock(drive->core, 20 * SECOND_US, 20 * SECOND_US, true); /* 1970 */
    model_drive_run(drive, 100 * SECOND_US);
    drive->online = true;
    model_drive_run(drive, 20 * SECOND_US);
    park_and_drain();
    assert_each_second_once(120);
    assert_true_times(0, 120);
    assert_false(samples.items[0].estimated);
}

TEST(a_boot_that_never_learned_the_time_is_placed_before_the_next_and_flagged)
{
    drive = model_drive_new("");
    for (int boots = 0; boots < 2; boots++) {
        model_drive_run(drive, 31 * SECOND_US);
        model_drive_cut_power(drive, HOUR_US);
    }
    model_drive_run(drive, 30 * SECOND_US);
    park_and_drain();
    assert_int_equal(samples.count, 90);
    for (size_t i = 1; i < samples.count; i++) {
        assert_true(samples.items[i].time_us > samples.items[i - 1].time_us);
        assert_int_equal(samples.items[i].estimated, i < 60);
    }
    assert_true_times(60, 90);
}

TEST(steps_of_the_system_clock_disturb_nothing)
{
    drive = model_drive_new("");
    drive_under_clock_errors((int64_t[]){0, 400 * DAY_US, -300 * DAY_US});
    assert_true_times(0, 60);
}

TEST(a_trusted_clock_that_steps_is_followed_and_reported_and_no_sample_is_lost)
{
    drive = model_drive_new("[clock]\nsystem = trust\n");
    drive_under_clock_errors((int64_t[]){HOUR_US, -HOUR_US, 0});
    assert_true_times(40, 60);
    assert_non_null(model_drive_event(drive, "clock_step"));
}

TEST(a_power_cut_costs_at_most_one_flush_and_is_reported)
{
    drive = model_drive_new("");
    drive->online = true;
    model_drive_run(drive, 15 * SECOND_US);
    drive->online = false;
    model_drive_run(drive, 16900 * MILLISECOND_US);
    model_drive_cut_power(drive, HOUR_US);
    park_and_drain();
    assert_each_second_once(30);
    const model_record *gap = model_drive_event(drive, "gap");
    assert_non_null(gap);
    assert_contains(gap->record->event->fields[1]->value, "1800000030.");
}

/* As the server has them: the sum of each epoch's latest. */
static Wire__Counters reported_counters(void)
{
    Wire__Counters sum = WIRE__COUNTERS__INIT;
    for (size_t i = 0; i < drive->streams.count; i++) {
        const model_stream *stream = &drive->streams.items[i];
        for (size_t at = stream->records.count; at-- > 0;) {
            const Wire__Record *record = stream->records.items[at].record;
            if (record->body_case == WIRE__RECORD__BODY_HEALTH) {
                sum.samples_chosen += record->health->counters->samples_chosen;
                sum.frames_dropped_by_kernel += record->health->counters->frames_dropped_by_kernel;
                break;
            }
        }
    }
    return sum;
}

TEST(what_was_counted_on_short_drives_that_end_in_a_power_cut_is_reported_once)
{
    drive = model_drive_new("[signal Test.Noise]\nrate = off\n");
    for (int drives = 0; drives < 3; drives++) {
        model_drive_run(drive, 10 * SECOND_US);
        core_counters(drive->core)->frames_dropped_by_kernel += 5;
        model_drive_run(drive, 21 * SECOND_US);
        model_drive_cut_power(drive, HOUR_US);
    }
    park_and_drain();
    assert_int_equal(samples.count, 90);
    assert_int_equal(reported_counters().samples_chosen, 90);
    assert_int_equal(reported_counters().frames_dropped_by_kernel, 15);
}

TEST(a_cut_is_reported_in_full_though_the_next_start_cannot_read_the_spool_at_first)
{
    drive = model_drive_new("[signal Test.Noise]\nrate = off\n");
    model_drive_run(drive, 31 * SECOND_US);
    sync_fails = true;
    model_drive_cut_power(drive, HOUR_US);
    drive->online = true;
    model_drive_run(drive, 10 * SECOND_US);
    sync_fails = false;
    park_and_drain();
    assert_non_null(model_drive_event(drive, "spool_recovered"));
    assert_non_null(model_drive_event(drive, "gap"));
    assert_int_equal(samples.count, 40);
    assert_true(samples.items[0].estimated);
    model_drive_run(drive, HOUR_US + MINUTE_US); /* to its next health report */
    assert_int_equal(reported_counters().samples_chosen, 40);
}

TEST(the_servers_refusals_are_reported_with_their_text_once_an_hour)
{
    drive = model_drive_new("");
    drive->online = true;
    const char *const texts[] = {"no\nUpload", "another"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        model_drive_run(drive, 10 * SECOND_US);
        core_refused(drive->core, drive->true_us - drive->boot_us, 0, 400, bytes_of_text(texts[i]));
    }
    park_and_drain();
    const model_record *last = model_drive_event(drive, "request_refused");
    assert_non_null(last);
    assert_string_equal(last->record->event->fields[0]->value, "4.00 no?Upload");
}

TEST(a_lossy_link_loses_nothing_and_repairs_within_seconds)
{
    drive = model_drive_new("");
    drive->online = true;
    drive->loss = 0.1;
    model_drive_run(drive, 10 * MINUTE_US);
    park_and_drain();
    assert_each_second_once(600);
    size_t slow = 0;
    for (size_t i = 0; i < samples.count; i++)
        slow += samples.items[i].delay_us > 7 * SECOND_US;
    assert_in_range(slow, 0, 30);
}

TEST(after_an_outage_events_and_live_data_go_first_on_a_slow_link)
{
    enum { OFFLINE_S = 2400 };
    drive = model_drive_new("[signal Test.Noise]\nrate = all\n");
    drive->bytes_per_second = 4000;
    model_drive_run(drive, OFFLINE_S * SECOND_US);
    core_report(drive->core, "crash", (event_field[]){{0}});
    int64_t online_us = drive->true_us;
    drive->online = true;
    model_drive_run(drive, 20 * SECOND_US);
    assert_false(exchange_is_drained(core_exchange(drive->core)));
    model_drive_run(drive, 40 * SECOND_US);
    park_and_drain();
    assert_each_second_once(OFFLINE_S + 60);
    assert_true(model_drive_event(drive, "crash")->received_us < online_us + 2 * SECOND_US);
    for (size_t i = OFFLINE_S + 2; i < samples.count; i++)
        assert_in_range(samples.items[i].delay_us, 0, 3 * SECOND_US);
}

TEST(a_backlog_costs_less_than_live_data)
{
    drive = model_drive_new("");
    drive->online = true;
    model_drive_run(drive, 5 * MINUTE_US);
    uint64_t live_bytes = drive->ip_bytes;
    drive->online = false;
    model_drive_run(drive, 5 * MINUTE_US);
    park_and_drain();
    assert_each_second_once(600);
    assert_true(drive->ip_bytes - live_bytes < live_bytes / 2);
}

static struct timespec last_write(void)
{
    struct stat status;
    assert_int_equal(stat(scratch_path("spool-wal"), &status), 0);
    return status.st_mtim;
}

TEST(a_parked_vehicle_only_checks_in_and_spares_its_flash)
{
    drive = model_drive_new("[uplink]\ncheck_in = 20min\n");
    model_drive_run(drive, 10 * SECOND_US);
    park_and_drain();
    model_drive_run(drive, 10 * MINUTE_US);
    uint64_t before = drive->ip_bytes;
    struct timespec written = last_write();
    model_drive_run(drive, 15 * MINUTE_US);
    assert_int_equal(drive->ip_bytes, before);
    assert_int_equal(last_write().tv_nsec, written.tv_nsec);
    model_drive_run(drive, 20 * MINUTE_US);
    assert_in_range(drive->ip_bytes - before, 100, 500);
}

TEST(a_budget_lowers_the_rates_and_holds_across_power_cuts)
{
    drive = model_drive_new(
        "[budget]\nmonthly = 100kB\nreset_day = 15\n[signal Test.Noise]\nrate = all\n");
    drive->online = true;
    for (int boots = 0; boots < 6; boots++) {
        model_drive_run(drive, 10 * MINUTE_US);
        model_drive_cut_power(drive, MINUTE_US);
    }
    assert_true(core_plan(drive->core)->slowdown >= 16);
    assert_in_range(drive->ip_bytes, 20000, 70000); /* unchecked, it would be 350,000 */
    assert_non_null(model_drive_event(drive, "budget"));

    model_drive_cut_power(drive, 31 * DAY_US);
    model_drive_run(drive, 10 * SECOND_US);
    assert_int_equal(core_plan(drive->core)->slowdown, 1);
}

RUN_TESTS(
    cmocka_unit_test_teardown(the_servers_refusals_are_reported_with_their_text_once_an_hour, stop),
    cmocka_unit_test_teardown(
        a_cut_is_reported_in_full_though_the_next_start_cannot_read_the_spool_at_first, stop),
    cmocka_unit_test_teardown(samples_from_before_the_time_is_known_get_their_true_time, stop),
    cmocka_unit_test_teardown(
        a_boot_that_never_learned_the_time_is_placed_before_the_next_and_flagged, stop),
    cmocka_unit_test_teardown(steps_of_the_system_clock_disturb_nothing, stop),
    cmocka_unit_test_teardown(
        a_trusted_clock_that_steps_is_followed_and_reported_and_no_sample_is_lost, stop),
    cmocka_unit_test_teardown(a_power_cut_costs_at_most_one_flush_and_is_reported, stop),
    cmocka_unit_test_teardown(
        what_was_counted_on_short_drives_that_end_in_a_power_cut_is_reported_once, stop),
    cmocka_unit_test_teardown(a_lossy_link_loses_nothing_and_repairs_within_seconds, stop),
    cmocka_unit_test_teardown(after_an_outage_events_and_live_data_go_first_on_a_slow_link, stop),
    cmocka_unit_test_teardown(a_backlog_costs_less_than_live_data, stop),
    cmocka_unit_test_teardown(a_parked_vehicle_only_checks_in_and_spares_its_flash, stop),
    cmocka_unit_test_teardown(a_budget_lowers_the_rates_and_holds_across_power_cuts, stop))
