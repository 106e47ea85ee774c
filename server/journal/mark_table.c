#include "server/journal/mark_table.h"

#include "common/base/hot_set.h"
#include "common/base/memory.h"

#include <utlist.h>

#define IDLE_US (5 * MINUTE_US)

typedef struct epoch_marks {
    struct epoch_marks *next; /* of the same vehicle, used less recently */
    uint64_t epoch;
    uint32_t vehicle;
    bool is_new, changed, due, used;
    uint32_t undoable; /* a bit for each lane that is in `changes` */
    int64_t used_us;   /* as of the last sweep */
    lane_mark lanes[LANE_LIMIT];
} epoch_marks;

typedef struct {
    epoch_marks *marks;
    Wire__Lane lane;
    size_t offset; /* of what it was, in `before` */
} change;

struct mark_table {
    mark_storage storage;
    ARRAY(epoch_marks *) vehicles;
    ARRAY(epoch_marks *) due;
    ARRAY(change) changes;
    buffer before, scratch;
};

static void free_epoch(epoch_marks *marks)
{
    for (int lane = 0; lane < LANE_LIMIT; lane++)
        mark_free(&marks->lanes[lane]);
    free(marks);
}

mark_table *mark_table_new(mark_storage storage)
{
    mark_table *self = memory_new(1, sizeof *self);
    self->storage = storage;
    return self;
}

void mark_table_free(mark_table *self)
{
    if (!self)
        return;
    for (size_t i = 0; i < self->vehicles.count; i++) {
        epoch_marks *marks, *next;
        LL_FOREACH_SAFE(self->vehicles.items[i], marks, next)
        free_epoch(marks);
    }
    free(self->vehicles.items);
    free(self->due.items);
    free(self->changes.items);
    buffer_free(&self->before);
    buffer_free(&self->scratch);
    free(self);
}

static epoch_marks *load_epoch(mark_table *self, uint32_t vehicle, uint64_t epoch)
{
    buffer_clear(&self->scratch);
    if (!self->storage.load(self->storage.context, vehicle, epoch, &self->scratch))
        return NULL;
    epoch_marks *marks = memory_new(1, sizeof *marks);
    *marks = (epoch_marks){.epoch = epoch, .vehicle = vehicle, .is_new = self->scratch.size == 0};
    bytes rest = buffer_bytes(&self->scratch);
    for (int lane = 0; lane < LANE_LIMIT && rest.size > 0; lane++) {
        if (!mark_take(&marks->lanes[lane], &rest)) {
            mark_free(&marks->lanes[lane]); /* a mark may fall: the vehicle then sends again */
            break;
        }
        mark_shorten(&marks->lanes[lane]);
    }
    return marks;
}

static bool make_room(epoch_marks **list)
{
    int count = 0;
    epoch_marks **oldest_saved = NULL;
    for (epoch_marks **link = list; *link; link = &(*link)->next, count++)
        if (!(*link)->changed)
            oldest_saved = link;
    if (count < USUAL_EPOCHS || !oldest_saved)
        return count < MAX_EPOCHS;
    epoch_marks *dropped = *oldest_saved;
    *oldest_saved = dropped->next;
    free_epoch(dropped);
    return true;
}

static epoch_marks *find_epoch(mark_table *self, uint32_t vehicle, uint64_t epoch)
{
    while (self->vehicles.count <= vehicle)
        array_push(&self->vehicles, NULL);
    epoch_marks **list = &self->vehicles.items[vehicle], **link = list;
    while (*link && (*link)->epoch != epoch)
        link = &(*link)->next;
    epoch_marks *marks = *link;
    if (marks)
        *link = marks->next;
    else if (make_room(list))
        marks = load_epoch(self, vehicle, epoch);
    if (marks) {
        marks->used = true;
        LL_PREPEND(*list, marks);
    }
    return marks;
}

const lane_mark *mark_table_find(mark_table *self, uint32_t vehicle, uint64_t epoch)
{
    epoch_marks *marks = find_epoch(self, vehicle, epoch);
    return marks ? marks->lanes : NULL;
}

void mark_table_prefetch(const mark_table *self, uint32_t vehicle)
{
    if (vehicle < self->vehicles.count && self->vehicles.items[vehicle])
        prefetch_block(self->vehicles.items[vehicle], sizeof(epoch_marks));
}

static void make_due(mark_table *self, epoch_marks *marks)
{
    if (!marks->due)
        array_push(&self->due, marks);
    marks->due = true;
}

bool mark_table_add(mark_table *self, uint32_t vehicle, uint64_t epoch, Wire__Lane lane,
                    number_run numbers)
{
    epoch_marks *marks = find_epoch(self, vehicle, epoch), *other;
    if (!marks)
        return false;
    lane_mark *mark = &marks->lanes[lane];
    if (!(marks->undoable >> lane & 1)) {
        marks->undoable |= 1u << lane;
        array_push(&self->changes, (change){marks, lane, self->before.size});
        mark_append(mark, &self->before);
    }
    marks->changed = true;
    int count;
    LL_COUNT(marks, other, count);
    if (count > USUAL_EPOCHS)
        make_due(self, marks);
    return mark_add(mark, numbers);
}

uint32_t mark_table_span(const mark_table *self)
{
    return (uint32_t)self->vehicles.count;
}

void mark_table_sweep(mark_table *self, uint32_t from, uint32_t to, int64_t now_us)
{
    for (size_t vehicle = from; vehicle < MIN(to, self->vehicles.count); vehicle++) {
        for (epoch_marks **link = &self->vehicles.items[vehicle], *marks; (marks = *link);) {
            if (marks->used)
                marks->used_us = now_us;
            marks->used = false;
            if (marks->changed)
                make_due(self, marks);
            if (marks->changed || now_us - marks->used_us < IDLE_US) {
                link = &marks->next;
            } else {
                *link = marks->next;
                free_epoch(marks);
            }
        }
    }
}

bool mark_table_has_due(const mark_table *self)
{
    return self->due.count > 0;
}

/* At least one, since no bytes would read as never saved. */
static int lanes_in_use(const epoch_marks *marks)
{
    int count = LANE_LIMIT;
    while (count > 1 && !marks->lanes[count - 1].through && !marks->lanes[count - 1].run_count)
        count--;
    return count;
}

void mark_table_save_due(mark_table *self)
{
    for (size_t i = 0; i < self->due.count; i++) {
        const epoch_marks *marks = self->due.items[i];
        buffer_clear(&self->scratch);
        for (int lane = 0, count = lanes_in_use(marks); lane < count; lane++)
            mark_append(&marks->lanes[lane], &self->scratch);
        self->storage.save(self->storage.context, marks->vehicle, marks->epoch,
                           buffer_bytes(&self->scratch), marks->is_new);
    }
}

void mark_table_keep(mark_table *self)
{
    while (self->changes.count > 0)
        self->changes.items[--self->changes.count].marks->undoable = 0;
    buffer_clear(&self->before);
}

void mark_table_commit(mark_table *self)
{
    for (size_t i = 0; i < self->due.count; i++) {
        epoch_marks *marks = self->due.items[i];
        marks->is_new = marks->changed = marks->due = false;
    }
    self->due.count = 0;
    mark_table_keep(self);
}

/* What was due stays due. */
void mark_table_rollback(mark_table *self)
{
    for (size_t i = 0; i < self->changes.count; i++) {
        change undone = self->changes.items[i];
        bytes rest = {self->before.data + undone.offset, self->before.size - undone.offset};
        mark_take(&undone.marks->lanes[undone.lane], &rest);
    }
    mark_table_keep(self);
}
