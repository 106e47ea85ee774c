#include "common/sql/sqlite.h"

#include "tests/support/unit.h"

#include <signal.h>
#include <sys/uio.h>
#include <sys/wait.h>
#include <unistd.h>

enum { ROWS = 600 };

static error err;
static int writes_until_kill;

/* Stands in front of the C library's, for SQLite. The last write is torn. */
ssize_t pwrite64(int descriptor, const void *data, size_t size, off64_t offset)
{
    bool is_last = writes_until_kill > 0 && --writes_until_kill == 0;
    ssize_t written =
        pwritev(descriptor, &(struct iovec){(void *)data, is_last ? size / 2 : size}, 1, offset);
    if (is_last)
        raise(SIGKILL);
    return written;
}

/* A kill leaves the page cache whole, so syncs would only cost time. */
int fsync(int descriptor)
{
    return fdatasync(descriptor);
}

int fdatasync(int descriptor)
{
    (void)descriptor;
    return 0;
}

/* Each step changes every row, so one that ran twice or in part shows in the sum. */
static const char *const MIGRATIONS[] = {
    "UPDATE trips SET distance = distance * 1000; ALTER TABLE trips RENAME distance TO distance_m",
    "CREATE TABLE legs AS SELECT distance_m + 1 AS distance_m, note FROM trips; DROP TABLE trips"};

static sql *open_version(int version, const char *const *migrations, int *status)
{
    const sql_format format = {
        .name = "log book",
        .application_id = 7,
        .version = version,
        .schema = "CREATE TABLE trips(distance, note)",
        .pragmas = "PRAGMA cache_size = 4", /* so that pages are written before the commit */
        .migrations = migrations,
    };
    return sql_open(scratch_path("book.db"), &format, status, &err);
}

static void write_version_1(void)
{
    sql *db = open_version(1, NULL, NULL);
    sql_run(db,
            "WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?)"
            " INSERT INTO trips SELECT 2, zeroblob(20) FROM n",
            sql_int(ROWS));
    assert_true(sql_check(db, &err));
    sql_close(db);
}

static void assert_sum(sql *db, const char *query, int64_t expected)
{
    assert_non_null(db);
    assert_int_equal(sql_run(db, query), expected);
    assert_true(sql_run(db, "SELECT integrity_check = 'ok' FROM pragma_integrity_check"));
    sql_close(db);
}

static void assert_version_1(sql *db)
{
    assert_sum(db, "SELECT sum(distance) FROM trips", INT64_C(2) * ROWS);
}

static void assert_version_3(sql *db)
{
    assert_sum(db, "SELECT sum(distance_m) FROM legs", INT64_C(2001) * ROWS);
}

TEST(an_older_file_is_migrated_once_from_where_it_is)
{
    write_version_1();
    sql_close(open_version(2, MIGRATIONS, NULL));
    assert_version_3(open_version(3, MIGRATIONS, NULL));
    assert_version_3(open_version(3, MIGRATIONS, NULL));
}

TEST(a_newer_file_is_refused_and_left_alone)
{
    write_version_1();
    sql_close(open_version(3, MIGRATIONS, NULL));
    int status = 0;
    assert_null(open_version(2, MIGRATIONS, &status));
    assert_int_equal(status, SQLITE_FORMAT);
    assert_contains(err.text, "the log book has format version 3, and this program knows up to 2");
    assert_version_3(open_version(3, MIGRATIONS, NULL));
}

TEST(a_step_that_fails_undoes_those_before_it)
{
    write_version_1();
    assert_null(open_version(3, (const char *[]){MIGRATIONS[0], "DROP TABLE missing"}, NULL));
    assert_contains(err.text, "no such table");
    assert_version_1(open_version(1, NULL, NULL));
}

static bool migration_is_killed(int at_write)
{
    pid_t child = fork();
    if (!child) {
        writes_until_kill = at_write;
        sql_close(open_version(3, MIGRATIONS, NULL));
        _exit(0);
    }
    int status = 0;
    waitpid(child, &status, 0);
    return WIFSIGNALED(status);
}

TEST(a_migration_killed_at_any_write_leaves_the_old_format_or_the_new)
{
    int left_old = 0, left_new = 0;
    for (int at_write = 1;; at_write++) {
        scratch_clear(NULL);
        write_version_1();
        if (!migration_is_killed(at_write))
            break;
        sql *rolled_back = open_version(1, NULL, NULL);
        *(rolled_back ? &left_old : &left_new) += 1;
        if (rolled_back)
            assert_version_1(rolled_back);
        else
            assert_contains(err.text, "version 3");
        assert_version_3(open_version(3, MIGRATIONS, NULL));
    }
    print_message("%d kills left the old format, and %d the new\n", left_old, left_new);
    assert_true(left_old > 10 && left_new > 0);
}

TEST(the_log_is_emptied_only_once_no_reader_needs_it)
{
    write_version_1();
    sql *reader = open_version(1, NULL, NULL), *writer = open_version(1, NULL, NULL);
    sql_begin_read(reader);
    sql_run(reader, "SELECT count(*) FROM trips");
    sql_run(writer, "DELETE FROM trips");
    assert_false(sql_empty_log(writer, 20));
    assert_true(sql_check(writer, &err) && sql_commit(reader, &err));
    assert_true(sql_empty_log(writer, 0));
    sql_close(reader);
    sql_close(writer);
}

RUN_TESTS(cmocka_unit_test_teardown(an_older_file_is_migrated_once_from_where_it_is, scratch_clear),
          cmocka_unit_test_teardown(a_newer_file_is_refused_and_left_alone, scratch_clear),
          cmocka_unit_test_teardown(a_step_that_fails_undoes_those_before_it, scratch_clear),
          cmocka_unit_test_teardown(
              a_migration_killed_at_any_write_leaves_the_old_format_or_the_new, scratch_clear),
          cmocka_unit_test_teardown(the_log_is_emptied_only_once_no_reader_needs_it, scratch_clear))
