#include "common/sql/sqlite.h"

#include "tests/support/unit.h"

static sql *open_small_file(void)
{
    static const sql_format FORMAT = {"test", 1, 1, "CREATE TABLE t(content)",
                                      "PRAGMA max_page_count = 8"};
    sql *db = sql_open(scratch_path("test.db"), &FORMAT, NULL, &(error){0});
    assert_non_null(db);
    return db;
}

TEST(nothing_of_a_transaction_is_kept_once_a_full_disk_has_undone_its_start)
{
    sql *db = open_small_file();
    error err;
    sql_begin(db);
    sql_run(db, "INSERT INTO t VALUES('before')");
    sql_run(db, "INSERT INTO t VALUES(?)", sql_blob((bytes){(uint8_t[65536]){0}, 65536}));
    assert_false(sql_check(db, &err));
    assert_contains(err.text, "full");

    assert_true(sql_in_transaction(db));
    sql_run(db, "INSERT INTO t VALUES('after')");
    assert_false(sql_commit(db, &err));
    assert_int_equal(sql_last_status(db), SQLITE_FULL);
    assert_int_equal(sql_run(db, "SELECT count(*) FROM t"), 0);

    sql_begin(db);
    sql_run(db, "INSERT INTO t VALUES('again')");
    assert_true(sql_commit(db, &err));
    assert_false(sql_in_transaction(db));
    assert_int_equal(sql_run(db, "SELECT count(*) FROM t"), 1);
    sql_close(db);
}

TEST(no_statement_commits_alone_after_its_transaction_has_failed_to_begin)
{
    sql *db = open_small_file(), *writer = open_small_file();
    sqlite3_busy_timeout(sql_handle(db), 0);
    error err;
    sql_begin(writer);
    sql_begin(db);
    assert_false(sql_check(db, &err));
    sql_close(writer);

    sql_run(db, "INSERT INTO t VALUES('half')");
    assert_false(sql_commit(db, &err));
    assert_int_equal(sql_run(db, "SELECT count(*) FROM t"), 0);
    assert_true(sql_check(db, &err));
    sql_close(db);
}

RUN_TESTS(
    cmocka_unit_test_teardown(no_statement_commits_alone_after_its_transaction_has_failed_to_begin,
                              scratch_clear),
    cmocka_unit_test_teardown(
        nothing_of_a_transaction_is_kept_once_a_full_disk_has_undone_its_start, scratch_clear))
