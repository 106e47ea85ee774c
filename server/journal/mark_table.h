/* The marks of every vehicle and epoch in use, in memory, in front of their saved copies.
 *
 * Changes gather until mark_table_commit or mark_table_rollback, which follow the fate of the
 * journal's transaction. Between those and the next change, the marks tell only what is synced.
 * Does no I/O of its own and reads no clock. For one thread.
 */
#pragma once

#include "server/journal/mark.h"

/* In memory, for one vehicle. Past the first, marks are saved with each commit to make room. */
enum { USUAL_EPOCHS = 4, MAX_EPOCHS = 32 };

typedef struct mark_table mark_table;

typedef struct {
    void *context;
    /* Appends what was last saved, if anything. */
    bool (*load)(void *context, uint32_t vehicle, uint64_t epoch, buffer *saved);
    /* Within the transaction. `is_new` where load gave nothing. */
    void (*save)(void *context, uint32_t vehicle, uint64_t epoch, bytes saved, bool is_new);
} mark_storage;

mark_table *mark_table_new(mark_storage storage);
void mark_table_free(mark_table *self);

/* An epoch's LANE_LIMIT marks, valid until the next call that names another epoch. NULL if they
 * cannot be loaded, or the vehicle has MAX_EPOCHS with unsaved changes. */
const lane_mark *mark_table_find(mark_table *self, uint32_t vehicle, uint64_t epoch);
/* Fails as mark_table_find and mark_add do. */
bool mark_table_add(mark_table *self, uint32_t vehicle, uint64_t epoch, Wire__Lane lane,
                    number_run numbers);

/* One more than the highest vehicle id so far. */
uint32_t mark_table_span(const mark_table *self);
/* For the vehicles from `from` up to `to`: makes changed marks due, and forgets idle ones. */
void mark_table_sweep(mark_table *self, uint32_t from, uint32_t to, int64_t now_us);
bool mark_table_has_due(const mark_table *self);
/* Hands the marks that are due to the storage. Commit or roll back next. */
void mark_table_save_due(mark_table *self);

/* The changes stand, but nothing was saved: for records that are in the journal already. */
void mark_table_keep(mark_table *self);
void mark_table_commit(mark_table *self);
void mark_table_rollback(mark_table *self);

/* Into the cache, for a vehicle whose marks will soon be wanted. */
void mark_table_prefetch(const mark_table *self, uint32_t vehicle);
