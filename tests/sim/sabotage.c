#include "tests/sim/sabotage.h"

#include "server/journal/mark.h"
#include "server/stream/stretch.h"
#include "tests/sim/machine.h"

#include <string.h>

typedef enum { NONE, REPLY_BEFORE_SYNC, NO_DEDUPLICATION, NO_SPOOL_SYNC, NO_LATE_PATH } sabotage;

static const char *const NAMES[] = {"none", "reply-before-sync", "no-deduplication",
                                    "no-spool-sync", "no-late-path"};

static sabotage chosen;
static disk_file *unsynced_journal;

bool sabotage_choose(const char *name)
{
    for (chosen = NONE; chosen < COUNT_OF(NAMES); chosen++)
        if (strcmp(NAMES[chosen], name) == 0)
            return true;
    return false;
}

void sabotage_stop(void)
{
    chosen = NONE;
}

bool sabotage_puts_off_sync(disk_file *file)
{
    if (chosen == REPLY_BEFORE_SYNC && strstr(file->path, "/journal.db-wal")) {
        unsynced_journal = file;
        return true;
    }
    return chosen == NO_SPOOL_SYNC && strstr(file->path, "/spool.db-wal");
}

void sabotage_after_replies(void)
{
    if (!unsynced_journal)
        return;
    machine_step(BEFORE_COMMIT_IS_SYNCED);
    disk_sync(unsynced_journal);
    unsynced_journal = NULL;
}

/* Says that stored numbers are missing: once for each question, as ingest asks until none is. */
REAL(mark_find_missing);
WRAP(mark_find_missing);
bool wrap_mark_find_missing(const lane_mark *self, number_run within, number_run *missing)
{
    static const lane_mark *asked_of;
    static uint64_t asked_about;
    bool is_asked_again = self == asked_of && within.first == asked_about;
    asked_of = is_asked_again ? NULL : self;
    asked_about = within.first;
    if (chosen != NO_DEDUPLICATION || is_asked_again)
        return real_mark_find_missing(self, within, missing);
    *missing = within;
    return true;
}

/* Late data marks no stretch to be run again. */
REAL(stretch_set_include);
WRAP(stretch_set_include);
void wrap_stretch_set_include(stretch_set *self, int64_t from_us, int64_t to_us)
{
    if (chosen != NO_LATE_PATH)
        real_stretch_set_include(self, from_us, to_us);
}
