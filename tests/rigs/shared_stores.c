/* Tests of stores that many write at once. They need CARAVAN_TEST_POSTGRES. */
#include "common/base/random.h"
#include "server/store/history_db.h"
#include "server/store/location.h"
#include "server/store/registry/enrolment.h"
#include "server/stream/quality/ledger.h"
#include "tests/support/store_location.h"
#include "tests/support/unit.h"

#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

enum { WRITERS = 4, ROUNDS = 25, COHORTS = 5, MOST_POLLS = 6000, POLL_US = 10000 };

#define wait_until(condition)                                                                      \
    for (int polls = 0; !(condition); usleep(POLL_US))                                             \
    assert_true(++polls < MOST_POLLS)

static const char *location;
static error err;

static int set_up(void **state)
{
    (void)state;
    location = scratch_location();
    return !location_is_postgres(location);
}

typedef struct {
    pthread_t thread;
    uint32_t number; /* from 1 */
    error failure;
} writer;

static void run_writers(void *(*write)(void *writer))
{
    writer all[WRITERS] = {0};
    for (uint32_t i = 0; i < WRITERS; i++) {
        all[i].number = i + 1;
        assert_int_equal(pthread_create(&all[i].thread, NULL, write, &all[i]), 0);
    }
    for (size_t i = 0; i < WRITERS; i++)
        pthread_join(all[i].thread, NULL);
    for (size_t i = 0; i < WRITERS; i++)
        assert_string_equal(all[i].failure.text, "");
}

static history *open_history(void)
{
    history *store = history_open(location, &err);
    if (!store)
        fail_msg("%s", err.text);
    return store;
}

static void *enrol(void *context)
{
    writer *self = context;
    registry *fleet = registry_open(location, &self->failure);
    for (int round = 0; fleet && round < ROUNDS; round++) {
        char own[NAME_SIZE], shared[NAME_SIZE];
        snprintf(own, sizeof own, "van-%u-%d", self->number, round);
        snprintf(shared, sizeof shared, self->number % 2 ? "bus-%d" : "BUS-%d", round);
        enrolment list[] = {{.details.name = own}, {.details.name = shared}};
        registry_enrol(fleet, list, 2, 1, &(size_t){0}, &self->failure);
    }
    registry_close(fleet);
    return NULL;
}

TEST(ids_have_no_holes_when_all_create_the_store_and_enrol_at_once)
{
    run_writers(enrol);
    registry *fleet = registry_open(location, &err);
    vehicle_info found;
    assert_int_equal(registry_count_vehicles(fleet), (WRITERS + 1) * ROUNDS);
    for (uint32_t id = 1; id <= (WRITERS + 1) * ROUNDS; id++)
        assert_int_equal(registry_get_vehicle(fleet, id, &found, &err), REGISTRY_OK);
    registry_close(fleet);
}

TEST(a_change_by_another_raises_the_revision)
{
    registry *here = registry_open(location, &err), *there = registry_open(location, &err);
    uint64_t before = registry_revision(here);
    registry_enrol(there, &(enrolment){.details.name = "van"}, 1, 1, &(size_t){0}, &err);
    wait_until(registry_revision(here) > before);
    registry_close(here);
    registry_close(there);
}

/* Like checkpoints, with now and then a new label; the last writer is like an erasure. */
static void *add_to_rollups(void *context)
{
    writer *self = context;
    history *store = history_open(location, &self->failure);
    prng random = {self->number};
    for (int round = 0; store && round < ROUNDS; round++) {
        ledger sums = {store};
        uint64_t first = (uint64_t)prng_between(&random, 0, COHORTS);
        for (uint64_t i = 0; i < COHORTS; i++)
            rollup_row_of(ledger_change(&sums, (first + i) % COHORTS, SPAN_MINUTE, 0), 1)
                ->counts.of[COUNT_RECEIVED]++;
        if (self->number == WRITERS) {
            history_begin_with_fleet_rows(store, 1);
            ledger_flush(&sums);
        } else {
            history_begin(store);
            history_put_label(store, 0, (uint64_t)round / 2, "speed", "");
            history_lock_vehicle(store, self->number);
            ledger_finish(&sums);
        }
        history_commit(store, &self->failure);
    }
    history_close(store);
    return NULL;
}

TEST(shared_totals_lose_nothing_and_nobody_deadlocks)
{
    run_writers(add_to_rollups);
    ledger sums = {open_history()};
    for (uint64_t cohort = 0; cohort < COHORTS; cohort++)
        assert_int_equal(ledger_window(&sums, cohort, 0, 1).of[COUNT_RECEIVED], WRITERS * ROUNDS);
    ledger_clear(&sums);
    history_close(sums.store);
}

static const sql_format LEASES = {
    .name = "cluster",
    .version = 1,
    .schema = "CREATE TABLE leases(number INTEGER PRIMARY KEY, generation INTEGER, load REAL,"
              " UNIQUE(number, generation)); INSERT INTO leases VALUES(3, 7, 0)",
};

static bool checkpoint(history *store, int64_t position)
{
    history_begin(store);
    history_put_vehicle(store, 1, position, bytes_of_text("state"));
    return history_commit(store, &err);
}

TEST(a_stale_holder_of_a_lease_writes_nothing)
{
    sql *cluster = location_open(location, "cluster", &LEASES, &err);
    history *store = open_history();
    history_fence(store, 3, 7);
    assert_true(checkpoint(store, 10));
    sql_run(cluster, "UPDATE leases SET generation = 8");
    assert_false(checkpoint(store, 20));
    assert_contains(err.text, "lease 3 has passed to another node");
    assert_int_equal(history_highest_position(store), 10);
    history_fence(store, 3, 8);
    assert_true(checkpoint(store, 30));
    history_close(store);
    sql_close(cluster);
}

static bool works_at_once(sql *db, const char *statement)
{
    sql_begin(db);
    sql_run(db, "SET LOCAL lock_timeout = 50");
    sql_run(db, statement);
    return sql_commit(db, &err);
}

TEST(a_lease_cannot_change_hands_during_a_checkpoint)
{
    sql *cluster = location_open(location, "cluster", &LEASES, &err);
    history *store = open_history();
    history_fence(store, 3, 7);
    history_begin(store);
    assert_true(history_check(store, &err));
    assert_true(works_at_once(cluster, "UPDATE leases SET load = 1"));
    assert_false(works_at_once(cluster, "UPDATE leases SET generation = 8"));
    assert_contains(err.text, "lock timeout");
    assert_true(history_commit(store, &err));
    assert_true(works_at_once(cluster, "UPDATE leases SET generation = 8"));
    history_close(store);
    sql_close(cluster);
}

static void cut_off(history *store, history *other)
{
    int64_t process = sql_run(store->db, "SELECT pg_backend_pid()");
    assert_true(sql_run(other->db, "SELECT pg_terminate_backend(CAST(? AS BIGINT)::int, 60000)",
                        sql_int(process)));
}

TEST(a_broken_connection_loses_its_transaction_whole_and_comes_back)
{
    history *store = open_history(), *other = open_history();
    cut_off(store, other);
    assert_true(checkpoint(store, 10));
    history_begin(store);
    history_put_vehicle(store, 2, 20, bytes_of_text("state"));
    cut_off(store, other);
    history_put_vehicle(store, 3, 20, bytes_of_text("state"));
    assert_false(history_check(store, &err));
    history_put_vehicle(store, 4, 20, bytes_of_text("state"));
    assert_false(history_commit(store, &err));
    assert_int_equal(history_highest_position(store), 10);
    assert_true(checkpoint(store, 30));
    history_close(store);
    history_close(other);
}

TEST(a_newer_format_is_refused)
{
    sql_format newer = LEASES;
    newer.version++;
    sql *made = location_open(location, "cluster", &newer, &err);
    assert_non_null(made);
    assert_null(location_open(location, "cluster", &LEASES, &err));
    assert_contains(err.text, "format version 2");
    sql_close(made);
}

TEST(no_error_quotes_a_password)
{
    const char *server = strchr(location, '@') + 1;
    const char *const logins[] = {"fleet:hush", "fleet:p@hush", "fleet:p/hush", "fleet:%zzhush"};
    for (size_t i = 0; i < COUNT_OF(logins); i++) {
        char *url = text_format("postgresql://%s@%s", logins[i], server);
        assert_null(history_open(url, &err));
        assert_null(strstr(err.text, "hush"));
        free(url);
    }
}

RUN_TESTS(cmocka_unit_test_setup(ids_have_no_holes_when_all_create_the_store_and_enrol_at_once,
                                 set_up),
          cmocka_unit_test_setup(a_change_by_another_raises_the_revision, set_up),
          cmocka_unit_test_setup(shared_totals_lose_nothing_and_nobody_deadlocks, set_up),
          cmocka_unit_test_setup(a_stale_holder_of_a_lease_writes_nothing, set_up),
          cmocka_unit_test_setup(a_lease_cannot_change_hands_during_a_checkpoint, set_up),
          cmocka_unit_test_setup(a_broken_connection_loses_its_transaction_whole_and_comes_back,
                                 set_up),
          cmocka_unit_test_setup(a_newer_format_is_refused, set_up),
          cmocka_unit_test_setup(no_error_quotes_a_password, set_up))
