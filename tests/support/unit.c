#include "tests/support/unit.h"

#include "common/base/file.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static char folder[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_path(const char *name)
{
    static char path[PATH_MAX];
    if (!*path) {
        const char *parent = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/caravan-test-XXXXXX", parent ? parent : "/tmp");
        assert_non_null(mkdtemp(folder));
        atexit(remove_folder);
    }
    snprintf(path, sizeof path, "%s/%s", folder, name);
    return path;
}

int scratch_clear(void **state)
{
    (void)state;
    scratch_path("");
    remove_folder();
    return mkdir(folder, 0700);
}

const char *scratch_file(const char *name, const char *content)
{
    const char *path = scratch_path(name);
    error err;
    assert_true(file_replace(path, bytes_of_text(content), &err));
    return path;
}

const char *real_data_path(const char *name)
{
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "../shared/data/%s", name);
    if (access(path, R_OK) != 0)
        skip();
    return path;
}
