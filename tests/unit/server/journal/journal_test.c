#include "server/journal/journal.h"

#include "common/base/clock.h"
#include "common/base/file.h"
#include "server/journal/group.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <pthread.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static error err;
static enum { SYNC_WORKS, SYNC_FAILS, SYNC_SKIPPED } sync_mode;
static journal *watched;
static journal_position end_at_last_sync;

/* Stands in front of the C library's, for SQLite. */
int fdatasync(int descriptor)
{
    if (watched)
        end_at_last_sync = journal_end(watched);
    errno = EIO;
    if (sync_mode != SYNC_WORKS)
        return sync_mode == SYNC_FAILS ? -1 : 0;
    return (int)syscall(SYS_fdatasync, descriptor);
}

static int sleeps;

/* SQLite waits for a lock by this. */
int usleep(useconds_t duration_us)
{
    sleeps++;
    return nanosleep(&(struct timespec){duration_us / 1000000, duration_us % 1000000 * 1000L},
                     NULL);
}

static journal *open_journal(const char *name)
{
    assert_true(folder_create(scratch_path(name), &err));
    journal *opened = journal_open(scratch_path(name), &err);
    assert_non_null(opened);
    return opened;
}

static bool append(journal *target, bytes payload)
{
    journal_entry entry = {ENTRY_IMPORT, 1, 2, 3, payload};
    return journal_append(target, &entry, 1, &err);
}

TEST(groups_come_back_whole_and_in_order_after_a_restart)
{
    journal *first = open_journal("order");
    journal_entry written[] = {{ENTRY_RECORD, 7, UINT64_MAX, 1700000000000000, bytes_of_text("a")},
                               {(entry_kind)99, UINT32_MAX, 1, -5, {0}}};
    assert_true(append(first, bytes_of_text("earlier")));
    assert_true(journal_append(first, written, 2, &err));
    journal_close(first);

    journal *second = open_journal("order");
    assert_int_equal(journal_end(second), 2);
    journal_reader *reader = journal_reader_open(second, 1, &err);
    journal_group group;
    assert_int_equal(journal_read(reader, 0, &group, &err), JOURNAL_GROUP);
    assert_int_equal(group.position, 2);
    assert_int_equal(group.count, 2);
    for (size_t i = 0; i < 2; i++) {
        assert_memory_equal(&group.entries[i], &written[i], offsetof(journal_entry, payload));
        assert_true(bytes_equal(group.entries[i].payload, written[i].payload));
    }
    assert_int_equal(journal_read(reader, MILLISECOND_US, &group, &err), JOURNAL_IDLE);
    journal_reader_close(reader);
    journal_close(second);
}

TEST(every_group_is_synced_before_it_counts)
{
    watched = open_journal("synced");
    for (journal_position before = 0; before < 3; before++) {
        end_at_last_sync = -1;
        assert_true(append(watched, bytes_of_text("x")));
        assert_int_equal(end_at_last_sync, before);
        assert_int_equal(journal_end(watched), before + 1);
    }
    journal *closing = watched;
    watched = NULL;
    journal_close(closing);
}

TEST(a_failed_sync_ends_the_process)
{
    assert_true(folder_create(scratch_path("failing"), &err));
    pid_t child = fork();
    if (child == 0) {
        journal *failing = open_journal("failing");
        sync_mode = SYNC_FAILS;
        append(failing, bytes_of_text("x"));
        _exit(EXIT_DONE);
    }
    int status;
    waitpid(child, &status, 0);
    assert_true(WIFEXITED(status));
    assert_int_equal(WEXITSTATUS(status), EXIT_FAILED);
}

static void *append_later(void *target)
{
    clock_sleep_us(20 * MILLISECOND_US);
    append(target, bytes_of_text("late"));
    return NULL;
}

TEST(a_waiting_reader_wakes_for_a_new_group)
{
    journal *shared = open_journal("wake");
    journal_reader *reader = journal_reader_open(shared, 0, &err);
    pthread_t writer;
    pthread_create(&writer, NULL, append_later, shared);
    journal_group group;
    error read_err;
    assert_int_equal(journal_read(reader, HOUR_US, &group, &read_err), JOURNAL_GROUP);
    pthread_join(writer, NULL);
    journal_reader_close(reader);
    journal_close(shared);
}

TEST(a_journal_older_than_its_reader_never_uses_a_position_twice)
{
    journal *restored = open_journal("restored");
    journal_reader *reader = journal_reader_open(restored, 40, &err);
    assert_true(append(restored, bytes_of_text("new")));
    journal_group group;
    assert_int_equal(journal_read(reader, 0, &group, &err), JOURNAL_GROUP);
    assert_int_equal(group.position, 41);
    journal_reader_close(reader);
    journal_close(restored);
}

static bool file_has(const char *name, const char *text)
{
    buffer content = {0};
    assert_true(file_read(scratch_path(name), 1 << 30, &content, &err));
    bool found = content.size > 0 && memmem(content.data, content.size, text, strlen(text));
    buffer_free(&content);
    return found;
}

TEST(a_purge_leaves_no_byte_of_what_was_released)
{
    journal *purged = open_journal("purge");
    assert_true(append(purged, bytes_of_text("where it parked")));
    assert_true(append(purged, bytes_of_text("still needed")));
    journal_release(purged, 1);
    assert_true(journal_purge(purged, &err));
    assert_false(file_has("purge/journal.db", "where it parked"));
    assert_false(file_has("purge/journal.db-wal", "where it parked"));
    assert_true(file_has("purge/journal.db", "still needed"));
    journal_close(purged);
}

TEST(the_wal_stays_bounded_beside_a_reader)
{
    static const uint8_t LARGE[256 << 10];
    journal *busy = open_journal("wal");
    journal_reader *reader = journal_reader_open(busy, 0, &err);
    sync_mode = SYNC_SKIPPED;
    for (int i = 0; i < 100; i++) {
        journal_group group;
        assert_true(append(busy, (bytes){LARGE, sizeof LARGE}));
        assert_int_equal(journal_read(reader, 0, &group, &err), JOURNAL_GROUP);
    }
    struct stat wal;
    assert_int_equal(stat(scratch_path("wal/journal.db-wal"), &wal), 0);
    assert_in_range(wal.st_size, 1, 8 << 20);
    journal_reader_close(reader);
    journal_close(busy);
    sync_mode = SYNC_WORKS;
}

TEST(no_commit_waits_for_a_backup)
{
    static const uint8_t LARGE[256 << 10];
    journal *busy = open_journal("backup");
    sync_mode = SYNC_SKIPPED;
    sqlite3 *backup = NULL;
    sqlite3_open(scratch_path("backup/journal.db"), &backup);
    assert_int_equal(sqlite3_exec(backup, "BEGIN; PRAGMA user_version", NULL, NULL, NULL), 0);
    sleeps = 0;
    for (int i = 0; i < 100; i++)
        assert_true(append(busy, (bytes){LARGE, sizeof LARGE}));
    assert_int_equal(sleeps, 0);
    sqlite3_close(backup);
    for (int i = 0; i < 2; i++)
        assert_true(append(busy, (bytes){LARGE, sizeof LARGE}));
    struct stat wal;
    assert_int_equal(stat(scratch_path("backup/journal.db-wal"), &wal), 0);
    assert_in_range(wal.st_size, 1, 8 << 20);
    journal_close(busy);
    sync_mode = SYNC_WORKS;
}

TEST(a_group_that_is_cut_short_or_of_a_later_version_is_refused)
{
    buffer encoded = {0};
    entry_list entries = {0};
    group_encode(&(journal_entry){ENTRY_RECORD, 300, 5, 1000, bytes_of_text("abc")}, 1, &encoded);
    for (size_t size = 2; size < encoded.size; size++)
        assert_false(group_decode((bytes){encoded.data, size}, &entries));
    assert_true(group_decode(buffer_bytes(&encoded), &entries));
    encoded.data[0]++;
    assert_false(group_decode(buffer_bytes(&encoded), &entries));
    buffer_free(&encoded);
    free(entries.items);
}

RUN_TESTS(cmocka_unit_test(groups_come_back_whole_and_in_order_after_a_restart),
          cmocka_unit_test(every_group_is_synced_before_it_counts),
          cmocka_unit_test(a_failed_sync_ends_the_process),
          cmocka_unit_test(a_waiting_reader_wakes_for_a_new_group),
          cmocka_unit_test(a_journal_older_than_its_reader_never_uses_a_position_twice),
          cmocka_unit_test(a_purge_leaves_no_byte_of_what_was_released),
          cmocka_unit_test(the_wal_stays_bounded_beside_a_reader),
          cmocka_unit_test(no_commit_waits_for_a_backup),
          cmocka_unit_test(a_group_that_is_cut_short_or_of_a_later_version_is_refused))
