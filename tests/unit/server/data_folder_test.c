#include "server/data_folder.h"

#include "common/base/memory.h"
#include "tests/support/unit.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

static buffer calls; /* each with the size of its file */
static bool sync_fails;

static void note(const char *call, int descriptor)
{
    struct stat status;
    assert_int_equal(fstat(descriptor, &status), 0);
    buffer_printf(&calls, "%s %d, ", call, (int)status.st_size);
}

/* These two stand in front of the C library's. */
int fdatasync(int descriptor)
{
    note("sync", descriptor);
    errno = EIO;
    return sync_fails ? -1 : 0;
}

int posix_fadvise(int descriptor, off_t offset, off_t size, int advice)
{
    note(advice == POSIX_FADV_DONTNEED && offset == 0 && size == 0 ? "drop" : "other", descriptor);
    return 0;
}

static int clear(void **state)
{
    buffer_free(&calls);
    sync_fails = false;
    return scratch_clear(state);
}

TEST(a_start_syncs_each_databases_log_and_then_drops_it_from_the_cache)
{
    const char *const files[][2] = {{"history.db", ""},
                                    {"history.db-wal", "1"},
                                    {"journal.db", ""},
                                    {"journal.db-wal", "22"},
                                    {"registry.db", ""}};
    for (size_t i = 0; i < COUNT_OF(files); i++)
        scratch_file(files[i][0], files[i][1]);
    assert_true(data_folder_claim(scratch_path("."), &(error){0}));
    assert_string_equal(buffer_text(&calls), "sync 1, drop 1, sync 2, drop 2, ");
}

TEST(a_log_that_cannot_be_synced_stops_the_start)
{
    scratch_file("journal.db", "");
    scratch_file("journal.db-wal", "22");
    sync_fails = true;
    error err;
    assert_false(data_folder_claim(scratch_path("."), &err));
    assert_contains(err.text, "journal.db-wal: Input/output error");
}

RUN_TESTS(cmocka_unit_test_teardown(
              a_start_syncs_each_databases_log_and_then_drops_it_from_the_cache, clear),
          cmocka_unit_test_teardown(a_log_that_cannot_be_synced_stops_the_start, clear))
