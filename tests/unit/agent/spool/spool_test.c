#include "agent/spool/spool.h"

#include "common/base/file.h"
#include "common/record/message.h"
#include "common/sql/sqlite.h"
#include "tests/support/unit.h"

#include <signal.h>
#include <stdio.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define LIVE WIRE__LANE__LIVE
#define EVENTS WIRE__LANE__EVENTS
#define BACKLOG WIRE__LANE__BACKLOG
#define BULK WIRE__LANE__BULK
#define RAW WIRE__LANE__RAW

enum { CHAIN = 10, ITEMS = 7, SMALL = 200000, LARGE = 100000000 };

static spool *open_as(const char *vehicle, uint64_t epoch, int64_t max_size, error *err)
{
    return spool_open(&(spool_settings){scratch_path("spool"), vehicle, epoch, max_size}, err);
}

static spool *open_spool(uint64_t epoch, int64_t max_size)
{
    spool *store = open_as("van", epoch, max_size, &(error){0});
    assert_non_null(store);
    return store;
}

/* Chains of ten records of 450 bytes; each event stands alone. */
static void add(spool *store, Wire__Lane lane, int count)
{
    static uint8_t body[450];
    static uint64_t openings[8];
    for (int i = 0; i < count; i++) {
        Wire__Record record = WIRE__RECORD__INIT;
        record.number = spool_next_number(store, lane);
        if (spool_take_cut(store, lane) || lane == EVENTS || record.number == 1 ||
            record.number - openings[lane] == CHAIN)
            openings[lane] = record.number;
        record.lane = lane;
        record.back = (uint32_t)(record.number - openings[lane]);
        record.body_case = WIRE__RECORD__BODY_SAMPLES;
        record.samples = to_binary((bytes){body, sizeof body});
        buffer encoded = {0};
        message_append(&record.base, &encoded);
        spool_add(
            store,
            &(written_record){lane, record.number, openings[lane], ITEMS, buffer_bytes(&encoded)},
            false);
        buffer_free(&encoded);
    }
}

typedef struct {
    uint64_t stored, absent[3], shed_items, first_stored;
    bool broken_chain;
} tally;

/* Loads numbers as the exchange would, which makes them sent. */
static tally load(spool *store, stream_id stream, uint64_t first, uint64_t last)
{
    tally sum = {0};
    record_store source = spool_store(store);
    bool after_absent = false;
    for (uint64_t number = first; number <= last;) {
        buffer encoded = {0};
        uint64_t end = source.load(source.context, stream, number, &encoded);
        Wire__Record *record = wire__record__unpack(NULL, encoded.size, encoded.data);
        assert_non_null(record);
        assert_int_equal(record->number, number);
        sum.broken_chain |= after_absent && record->back;
        after_absent = record->body_case == WIRE__RECORD__BODY_ABSENT;
        if (after_absent) {
            assert_int_equal(record->absent->count, end - number + 1);
            sum.absent[record->absent->reason] += record->absent->count;
            sum.shed_items += record->absent->items;
        } else if (!sum.stored++) {
            sum.first_stored = number;
        }
        wire__record__free_unpacked(record, NULL);
        buffer_free(&encoded);
        number = end + 1;
    }
    return sum;
}

static void mark(spool *store, stream_id stream, uint64_t through)
{
    spool_store(store).marked(store, stream, through);
    spool_commit(store, NULL);
}

static int64_t size_of(const char *name)
{
    struct stat status;
    return stat(scratch_path(name), &status) == 0 ? status.st_size : 0;
}

TEST(what_was_committed_survives_a_crash_under_its_own_name)
{
    scratch_path("spool");
    pid_t child = fork();
    if (!child) {
        spool *store = open_spool(1, LARGE);
        add(store, LIVE, 25);
        spool_set_number(store, "position", -25);
        spool_commit(store, NULL);
        add(store, LIVE, 5);
        spool_set_number(store, "position", 30);
        raise(SIGKILL);
    }
    waitpid(child, NULL, 0);
    spool *store = open_spool(2, LARGE);
    assert_int_equal(spool_get_status(store).records, 25);
    assert_int_equal(spool_read_number(store, "position"), -25);
    assert_int_equal(load(store, (stream_id){1, LIVE}, 1, 25).stored, 25);
    assert_int_equal(spool_next_number(store, LIVE), 1);
    spool_close(store);
}

TEST(only_whole_chains_under_the_mark_are_deleted)
{
    spool *store = open_spool(1, LARGE);
    add(store, LIVE, 35);
    mark(store, (stream_id){1, LIVE}, 24);
    tally sum = load(store, (stream_id){1, LIVE}, 1, 35); /* as after a restore of the server */
    assert_int_equal(sum.absent[WIRE__ABSENT__REASON__DELIVERED], 20);
    assert_int_equal(sum.stored, 15);
    mark(store, (stream_id){1, LIVE}, 35);
    assert_int_equal(load(store, (stream_id){1, LIVE}, 1, 35).stored, 5);
    spool_close(store);
}

TEST(a_drained_epoch_leaves_nothing_behind)
{
    catalog used = {.item = {(uint8_t *)"item", 4}, .hash = hash_bytes(bytes_of_text("item"))};
    spool *store = open_spool(1, LARGE);
    spool_use_catalog(store, &used);
    add(store, LIVE, 300);
    spool_close(store);

    store = open_spool(2, LARGE);
    buffer item = {0};
    assert_true(spool_read_catalog(store, &used.hash, &item));
    mark(store, (stream_id){1, LIVE}, 300);
    assert_false(spool_read_catalog(store, &used.hash, &item));
    assert_true(spool_get_status(store).bytes < 20000);
    buffer_free(&item);
    spool_close(store);
}

static void fill(spool *store, int rounds, const Wire__Lane *lanes, size_t lane_count)
{
    for (int round = 0; round < rounds; round++) {
        for (size_t i = 0; i < lane_count; i++)
            add(store, lanes[i], 3);
        spool_commit(store, NULL);
        assert_true(size_of("spool") + size_of("spool-wal") <= SMALL * 11 / 10);
    }
}

TEST(a_full_spool_sheds_captures_then_low_priority_then_old_samples_and_counts_all)
{
    const Wire__Lane lanes[] = {RAW, BULK, BACKLOG, EVENTS};
    const struct {
        int rounds;
        bool whole[4];
    } cases[] = {{25, {false, true, true, true}},
                 {38, {false, false, true, true}},
                 {70, {false, false, false, true}},
                 {200, {false, false, false, false}}};
    for (size_t c = 0; c < COUNT_OF(cases); c++) {
        unlink(scratch_path("spool"));
        spool *store = open_spool(1, SMALL);
        fill(store, cases[c].rounds, lanes, COUNT_OF(lanes));
        uint64_t count = 3 * (uint64_t)cases[c].rounds;
        for (size_t i = 0; i < COUNT_OF(lanes); i++) {
            tally sum = load(store, (stream_id){1, lanes[i]}, 1, count);
            assert_int_equal(sum.stored == count, cases[c].whole[i]);
            assert_int_equal(sum.stored * ITEMS + sum.shed_items, count * ITEMS);
            assert_false(sum.broken_chain);
            assert_true(!sum.stored || sum.first_stored == count - sum.stored + 1); /* the newest */
        }
        spool_close(store);
    }
}

TEST(what_may_have_been_sent_is_never_shed_even_after_a_restart)
{
    spool *store = open_spool(1, SMALL);
    add(store, BACKLOG, 100);
    spool_commit(store, NULL);
    load(store, (stream_id){1, BACKLOG}, 1, 15);
    spool_close(store);

    store = open_spool(2, SMALL);
    fill(store, 200, (Wire__Lane[]){BACKLOG}, 1);
    tally sum = load(store, (stream_id){1, BACKLOG}, 1, 100);
    assert_int_equal(sum.first_stored, 1);
    assert_int_equal(sum.stored, 20);
    assert_int_equal(sum.absent[WIRE__ABSENT__REASON__SHED], 80);
    spool_close(store);
}

TEST(a_clock_record_is_never_shed)
{
    spool *store = open_spool(1, SMALL);
    add(store, EVENTS, 5);
    Wire__Record record = WIRE__RECORD__INIT;
    record.number = 6;
    buffer encoded = {0};
    message_append(&record.base, &encoded);
    spool_add(store, &(written_record){EVENTS, 6, 6, 0, buffer_bytes(&encoded)}, true);
    fill(store, 200, (Wire__Lane[]){EVENTS}, 1);
    assert_int_equal(load(store, (stream_id){1, EVENTS}, 1, 100).stored, 1);
    buffer_free(&encoded);
    spool_close(store);
}

static void limit_files(rlim_t size)
{
    signal(SIGXFSZ, SIG_IGN);
    assert_int_equal(setrlimit(RLIMIT_FSIZE, &(struct rlimit){size, RLIM_INFINITY}), 0);
}

TEST(a_disk_that_refuses_writes_stops_nothing_and_is_tried_again)
{
    spool *store = open_spool(1, LARGE);
    add(store, LIVE, 10);
    spool_commit(store, NULL);
    limit_files(0);
    add(store, LIVE, 10);
    spool_commit(store, NULL);
    tally sum = load(store, (stream_id){1, LIVE}, 1, 20);
    limit_files(RLIM_INFINITY);
    assert_int_equal(sum.stored, 20);
    assert_string_equal(spool_take_incident(store).type, "spool_failed");
    spool_commit(store, NULL);
    assert_string_equal(spool_take_incident(store).type, "spool_recovered");
    spool_close(store);

    store = open_spool(2, LARGE);
    assert_int_equal(load(store, (stream_id){1, LIVE}, 1, 20).stored, 20);
    spool_close(store);
}

TEST(a_disk_that_refuses_writes_at_the_start_costs_neither_new_records_nor_old_ones)
{
    spool *store = open_spool(1, LARGE);
    add(store, LIVE, 30);
    spool_close(store);
    char *earlier = text_copy(scratch_path("earlier"));
    assert_int_equal(rename(scratch_path("spool"), earlier), 0); /* so that even opening fails */

    limit_files(0);
    store = open_as("van", 2, LARGE, &(error){0});
    if (store) {
        add(store, LIVE, 10);
        spool_commit(store, NULL);
    }
    limit_files(RLIM_INFINITY);
    assert_non_null(store);
    assert_string_equal(spool_take_incident(store).type, "spool_failed");
    assert_int_equal(load(store, (stream_id){2, LIVE}, 1, 10).stored, 10);

    assert_int_equal(rename(earlier, scratch_path("spool")), 0);
    free(earlier);
    spool_commit(store, NULL);
    assert_string_equal(spool_take_incident(store).type, "spool_recovered");
    assert_int_equal(spool_get_status(store).records, 40);
    spool_close(store);

    store = open_spool(3, LARGE);
    assert_int_equal(load(store, (stream_id){1, LIVE}, 1, 30).stored, 30);
    assert_int_equal(load(store, (stream_id){2, LIVE}, 1, 10).stored, 10);
    spool_close(store);
}

TEST(a_spool_that_could_not_be_read_at_the_start_is_not_written_before_its_notes_are_seen)
{
    spool *store = open_spool(1, LARGE);
    spool_set_number(store, "running", 7);
    spool_close(store);
    char *earlier = text_copy(scratch_path("earlier"));
    assert_int_equal(rename(scratch_path("spool"), earlier), 0);

    limit_files(0);
    store = open_as("van", 2, LARGE, &(error){0});
    bool has_recalled = store && spool_recall(store);
    limit_files(RLIM_INFINITY);
    assert_non_null(store);
    assert_false(has_recalled);
    assert_int_equal(rename(earlier, scratch_path("spool")), 0);
    free(earlier);
    add(store, LIVE, 1);
    spool_commit(store, NULL);
    assert_true(spool_get_status(store).failing);

    assert_true(spool_recall(store));
    assert_int_equal(spool_read_number(store, "running"), 7);
    spool_commit(store, NULL);
    assert_false(spool_get_status(store).failing);
    spool_close(store);
}

TEST(memory_stays_bounded_while_the_disk_fails_and_the_loss_is_counted)
{
    spool *store = open_spool(1, LARGE);
    limit_files(0);
    uint64_t most = 0;
    for (int round = 0; round < 100; round++) {
        add(store, BACKLOG, 53);
        add(store, EVENTS, 1);
        spool_commit(store, NULL);
        most = MAX(most, spool_get_status(store).staged_bytes);
    }
    limit_files(RLIM_INFINITY);
    assert_in_range(most, 1, 2 << 20);
    spool_commit(store, NULL);
    tally sum = load(store, (stream_id){1, BACKLOG}, 1, 5300);
    assert_in_range(sum.stored, 1000, 5000);
    assert_int_equal(sum.stored * ITEMS + sum.shed_items, 5300 * ITEMS);
    assert_false(sum.broken_chain);
    assert_int_equal(load(store, (stream_id){1, EVENTS}, 1, 100).stored, 100);
    spool_close(store);
}

static void overwrite(long from, long to)
{
    FILE *file = fopen(scratch_path("spool"), "r+b");
    assert_non_null(file);
    fseek(file, from, SEEK_SET);
    for (long at = from; at < to; at++)
        fputc(0xA5, file);
    fclose(file);
}

static void write_and_close(int records)
{
    spool *store = open_spool(1, LARGE);
    add(store, BACKLOG, records);
    spool_close(store);
}

TEST(a_spool_that_does_not_open_is_set_aside_and_reported)
{
    write_and_close(10);
    overwrite(0, 100);
    spool *store = open_spool(2, LARGE);
    assert_string_equal(spool_take_incident(store).type, "spool_damaged");
    assert_true(size_of("spool.damaged") > 0);
    add(store, LIVE, 1);
    spool_commit(store, NULL);
    assert_false(spool_get_status(store).failing);
    spool_close(store);
}

TEST(damage_found_while_draining_is_a_reported_gap)
{
    write_and_close(600);
    overwrite(150 * 1024L, 155 * 1024L);
    spool *store = open_spool(2, LARGE);
    record_store source = spool_store(store);
    buffer encoded = {0};
    uint64_t number = 1;
    while (number <= 600 && source.load(store, (stream_id){1, BACKLOG}, number, &encoded))
        number++;
    assert_in_range(number, 100, 500);
    assert_string_equal(spool_take_incident(store).type, "spool_damaged");
    assert_int_equal(
        load(store, (stream_id){1, BACKLOG}, number, 600).absent[WIRE__ABSENT__REASON__DAMAGED],
        601 - number);
    buffer_free(&encoded);
    spool_close(store);
}

TEST(a_record_with_a_flipped_byte_is_not_sent_as_good)
{
    write_and_close(600);
    overwrite(151 * 1024 - 20, 151 * 1024 - 19);
    spool *store = open_spool(2, LARGE);
    tally sum = load(store, (stream_id){1, BACKLOG}, 1, 600);
    assert_int_equal(sum.absent[WIRE__ABSENT__REASON__DAMAGED], 1);
    assert_int_equal(sum.stored, 599);
    spool_close(store);
}

TEST(a_spool_in_use_is_refused_and_a_newer_one_set_aside)
{
    spool *store = open_spool(1, LARGE);
    error err;
    assert_null(open_as("van", 2, LARGE, &err));
    assert_contains(err.text, "another agent");
    spool_close(store);

    sqlite3 *db = NULL;
    sqlite3_open(scratch_path("spool"), &db);
    assert_int_equal(sqlite3_exec(db, "PRAGMA user_version = 99", NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(db);
    int64_t size = size_of("spool");
    store = open_spool(2, LARGE);
    spool_incident told = spool_take_incident(store);
    assert_string_equal(told.type, "spool_newer");
    assert_contains(told.detail, "version 99");
    assert_int_equal(size_of("spool.newer"), size);
    spool_close(store);
}

TEST(another_vehicles_records_are_not_sent_under_this_one)
{
    write_and_close(10);
    spool *store = open_as("truck", 2, LARGE, &(error){0});
    assert_int_equal(spool_get_status(store).records, 0);
    assert_contains(spool_take_incident(store).detail, "records of vehicle van");
    spool_close(store);
}

RUN_TESTS(
    cmocka_unit_test_teardown(
        a_spool_that_could_not_be_read_at_the_start_is_not_written_before_its_notes_are_seen,
        scratch_clear),

    cmocka_unit_test_teardown(what_was_committed_survives_a_crash_under_its_own_name,
                              scratch_clear),
    cmocka_unit_test_teardown(only_whole_chains_under_the_mark_are_deleted, scratch_clear),
    cmocka_unit_test_teardown(a_drained_epoch_leaves_nothing_behind, scratch_clear),
    cmocka_unit_test_teardown(
        a_full_spool_sheds_captures_then_low_priority_then_old_samples_and_counts_all,
        scratch_clear),
    cmocka_unit_test_teardown(what_may_have_been_sent_is_never_shed_even_after_a_restart,
                              scratch_clear),
    cmocka_unit_test_teardown(a_clock_record_is_never_shed, scratch_clear),
    cmocka_unit_test_teardown(a_disk_that_refuses_writes_stops_nothing_and_is_tried_again,
                              scratch_clear),
    cmocka_unit_test_teardown(
        a_disk_that_refuses_writes_at_the_start_costs_neither_new_records_nor_old_ones,
        scratch_clear),
    cmocka_unit_test_teardown(memory_stays_bounded_while_the_disk_fails_and_the_loss_is_counted,
                              scratch_clear),
    cmocka_unit_test_teardown(a_spool_that_does_not_open_is_set_aside_and_reported, scratch_clear),
    cmocka_unit_test_teardown(damage_found_while_draining_is_a_reported_gap, scratch_clear),
    cmocka_unit_test_teardown(a_record_with_a_flipped_byte_is_not_sent_as_good, scratch_clear),
    cmocka_unit_test_teardown(a_spool_in_use_is_refused_and_a_newer_one_set_aside, scratch_clear),
    cmocka_unit_test_teardown(another_vehicles_records_are_not_sent_under_this_one, scratch_clear))
