#include "server/journal/backend.h"

void journal_close(journal *self)
{
    if (self)
        self->backend->close(self);
}

bool journal_append(journal *self, const journal_entry *entries, size_t count, error *err)
{
    return self->backend->append(self, entries, count, err);
}

bool journal_deliver(journal *self, delivery *deliveries, size_t count,
                     const journal_entry *entries, int64_t now_us, error *err)
{
    return self->backend->deliver(self, deliveries, count, entries, now_us, err);
}

journal_position journal_end(journal *self)
{
    return self->backend->end(self);
}

journal_position journal_due(journal *self)
{
    return self->backend->due(self);
}

bool journal_find_end(journal *self, journal_position *end, error *err)
{
    return self->backend->find_end(self, end, err);
}

uint64_t journal_record_bytes_after(journal *self, journal_position after)
{
    return self->backend->record_bytes_after(self, after);
}

void journal_release(journal *self, journal_position through)
{
    self->backend->release(self, through);
}

bool journal_purge(journal *self, error *err)
{
    return self->backend->purge(self, err);
}

journal_reader *journal_reader_open_for(journal *self, partition_set partitions,
                                        journal_position after, error *err)
{
    return self->backend->open_reader(self, partitions, after, err);
}

journal_reader *journal_reader_open(journal *self, journal_position after, error *err)
{
    return journal_reader_open_for(self, ALL_PARTITIONS, after, err);
}

void journal_reader_close(journal_reader *self)
{
    if (self)
        self->backend->close_reader(self);
}

journal_result journal_read(journal_reader *self, int64_t wait_us, journal_group *group, error *err)
{
    return self->backend->read(self, wait_us, group, err);
}

intake *intake_open(journal *source, error *err)
{
    return source->backend->open_intake(source, err);
}

void intake_close(intake *self)
{
    if (self)
        self->backend->close_intake(self);
}

mark_table *intake_marks(intake *self)
{
    return self->marks;
}

bool intake_commit(intake *self, const journal_entry *records, size_t count, int64_t now_us,
                   error *err)
{
    return self->backend->commit_intake(self, records, count, now_us, err);
}
