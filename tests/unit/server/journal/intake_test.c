#include "server/journal/intake.h"

#include "common/base/file.h"
#include "common/base/memory.h"
#include "server/journal/sqlite/database.h"
#include "tests/support/fake_fleet.h"
#include "tests/support/unit.h"

#include <sys/wait.h>
#include <unistd.h>

#define file_of(any) ((sqlite_journal *)(any))

static error err;
static journal *source;
static intake *input;
static int64_t now_us = SECOND_US;

static void start(const char *name)
{
    assert_true(folder_create(scratch_path(name), &err));
    assert_non_null(source = journal_open(scratch_path(name), &err));
    sql_run(file_of(source)->db, "PRAGMA synchronous = OFF"); /* no test here cuts the power */
    assert_non_null(input = intake_open(source, &err));
}

static void stop(void)
{
    intake_close(input);
    journal_close(source);
}

static bool store(uint32_t vehicle, uint64_t epoch, unsigned lane, uint64_t number)
{
    buffer record = {0};
    journal_entry entry = {ENTRY_RECORD, vehicle, epoch, 0, fake_record(&record, lane, number)};
    number_run numbers = {number, number};
    assert_true(mark_table_add(intake_marks(input), vehicle, epoch, (Wire__Lane)lane, numbers));
    bool committed = intake_commit(input, &entry, 1, now_us, &err);
    buffer_free(&record);
    return committed;
}

static const lane_mark *mark_of(uint32_t vehicle, uint64_t epoch, unsigned lane)
{
    const lane_mark *marks = mark_table_find(intake_marks(input), vehicle, epoch);
    assert_non_null(marks);
    return &marks[lane];
}

static void idle_for(int64_t duration_us)
{
    for (int64_t end_us = now_us + duration_us; now_us < end_us; now_us += SECOND_US / 4)
        assert_true(intake_commit(input, NULL, 0, now_us, &err));
}

static int64_t groups_kept(void)
{
    return sql_run(file_of(source)->db, "SELECT count(*) FROM groups");
}

/* Runs `work` in a process that ends without closing anything, and starts again after it. */
static void crash_after(const char *name, void (*work)(uint64_t), uint64_t amount)
{
    assert_true(folder_create(scratch_path(name), &err));
    pid_t child = fork();
    if (child == 0) {
        start(name);
        work(amount);
        _exit(EXIT_DONE);
    }
    int status;
    waitpid(child, &status, 0);
    assert_int_equal(status, 0);
    start(name);
}

static void drive_and_release(uint64_t records)
{
    for (uint64_t number = 1; number <= records; number++, now_us += SECOND_US / 3) {
        for (uint32_t vehicle = 1; vehicle <= 3; vehicle++)
            store(vehicle, 77, vehicle * 5, vehicle == 2 ? number + 1 : number);
        journal_release(source, journal_end(source));
    }
}

TEST(a_crash_at_any_point_of_a_sweep_loses_no_mark)
{
    for (uint64_t records = 1; records <= 24; records++) {
        char *name = text_format("crash-%d", (int)records);
        crash_after(name, drive_and_release, records);
        assert_int_equal(mark_of(1, 77, 5)->through, records);
        assert_int_equal(mark_of(2, 77, 10)->through, 0);
        assert_int_equal(mark_of(2, 77, 10)->runs[0].last, records + 1);
        assert_int_equal(mark_of(3, 77, 15)->through, records);
        assert_int_equal(mark_of(1, 78, 5)->through, 0);
        if (records == 24)
            assert_in_range(groups_kept(), 1, 3 * records - 1);
        stop();
        free(name);
    }
}

static void use_many_epochs(uint64_t epochs)
{
    for (uint64_t epoch = 1; epoch <= epochs; epoch++)
        store(1, epoch, 0, 1);
}

TEST(a_vehicle_may_drain_more_epochs_than_memory_holds)
{
    crash_after("epochs", use_many_epochs, 3 * MAX_EPOCHS);
    idle_for(1);
    for (uint64_t epoch = 1; epoch <= 3 * MAX_EPOCHS; epoch++)
        assert_int_equal(mark_of(1, epoch, 0)->through, 1);
    stop();
}

TEST(saved_epochs_are_bounded_and_the_oldest_go)
{
    start("bounded");
    use_many_epochs(SAVED_EPOCHS + 50);
    idle_for(5 * SECOND_US);
    assert_in_range(sql_run(file_of(source)->db, "SELECT count(*) FROM marks"), SAVED_EPOCHS,
                    SAVED_EPOCHS + USUAL_EPOCHS);
    assert_int_equal(mark_of(1, 20, 0)->through, 0);
    assert_int_equal(mark_of(1, 100, 0)->through, 1);
    stop();
}

TEST(a_failed_commit_takes_its_marks_back)
{
    start("failing");
    assert_true(store(1, 9, 0, 1));
    assert_true(store(1, 9, 0, 3));
    sql_run(file_of(source)->db, "PRAGMA query_only = ON");
    assert_false(store(1, 9, 0, 2));
    assert_contains(err.text, "journal.db");
    assert_int_equal(mark_of(1, 9, 0)->through, 1);
    assert_int_equal(mark_of(1, 9, 0)->run_count, 1);
    assert_int_equal(journal_end(source), 2);

    sql_run(file_of(source)->db, "PRAGMA query_only = OFF");
    assert_true(store(1, 9, 0, 2));
    assert_int_equal(mark_of(1, 9, 0)->through, 3);
    stop();
}

TEST(only_released_groups_are_trimmed_and_positions_go_on)
{
    start("trim");
    for (uint64_t number = 1; number <= 5; number++)
        store(1, 9, 0, number);
    idle_for(10 * SECOND_US);
    assert_int_equal(groups_kept(), 5);
    journal_release(source, 3);
    idle_for(SECOND_US);
    assert_int_equal(groups_kept(), 2);
    journal_release(source, 5);
    idle_for(SECOND_US);
    assert_int_equal(groups_kept(), 0);
    stop();

    start("trim");
    assert_int_equal(journal_end(source), 5);
    assert_int_equal(mark_of(1, 9, 0)->through, 5);
    stop();
}

TEST(an_idle_server_writes_nothing_and_still_knows_its_marks)
{
    start("idle");
    store(1, 9, 0, 1);
    idle_for(10 * SECOND_US);
    int changes = sqlite3_total_changes(sql_handle(file_of(source)->db));
    idle_for(10 * MINUTE_US);
    assert_int_equal(sqlite3_total_changes(sql_handle(file_of(source)->db)), changes);
    assert_int_equal(mark_of(1, 9, 0)->through, 1);
    stop();
}

static _Atomic bool purge_ended;

static void *purge(void *succeeded)
{
    error purge_err;
    *(bool *)succeeded = journal_purge(source, &purge_err);
    purge_ended = true;
    return NULL;
}

TEST(a_purge_from_another_thread_keeps_the_marks)
{
    start("purge");
    store(1, 9, 0, 1);
    journal_release(source, 1);
    bool succeeded = false;
    pthread_t purger;
    pthread_create(&purger, NULL, purge, &succeeded);
    while (!purge_ended)
        idle_for(1);
    pthread_join(purger, NULL);
    assert_true(succeeded);
    assert_int_equal(groups_kept(), 0);
    assert_int_equal(sql_run(file_of(source)->db, "SELECT count(*) FROM marks"), 1);
    stop();
}

RUN_TESTS(cmocka_unit_test(a_crash_at_any_point_of_a_sweep_loses_no_mark),
          cmocka_unit_test(a_vehicle_may_drain_more_epochs_than_memory_holds),
          cmocka_unit_test(saved_epochs_are_bounded_and_the_oldest_go),
          cmocka_unit_test(a_failed_commit_takes_its_marks_back),
          cmocka_unit_test(only_released_groups_are_trimmed_and_positions_go_on),
          cmocka_unit_test(an_idle_server_writes_nothing_and_still_knows_its_marks),
          cmocka_unit_test(a_purge_from_another_thread_keeps_the_marks))
