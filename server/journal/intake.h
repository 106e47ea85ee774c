/* The way by which vehicles' records enter the journal, together with their marks.
 *
 * Marks are not written per record. A sweep over the vehicles saves those that changed, a slice
 * with each commit, and after a crash the groups since the last whole sweep rebuild the rest.
 * Released groups are trimmed as far as that sweep. For one thread, and one for each journal.
 */
#pragma once

#include "server/journal/journal.h"
#include "server/journal/mark_table.h"

/* Marks are kept on disk for so many of a vehicle's most recently used epochs. */
enum { SAVED_EPOCHS = 1024 };

typedef struct intake intake;

intake *intake_open(journal *source, error *err);
/* Saves all marks, if it can. Takes NULL. */
void intake_close(intake *self);

mark_table *intake_marks(intake *self);

/* Syncs the records that were added to the marks since the last call, as one group; on failure the
 * marks go back. Call it a few times a second even with none: it then writes only if upkeep is
 * due. `now_us` never steps. */
bool intake_commit(intake *self, const journal_entry *records, size_t count, int64_t now_us,
                   error *err);
