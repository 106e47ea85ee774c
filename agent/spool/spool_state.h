/* Shared by the spool's files: file.c opens it, spool.c stages and commits, load.c reads,
 * shed.c makes room, and recount.c answers a restore of the server.
 */
#pragma once

#include "agent/spool/spool.h"
#include "common/record/limits.h"
#include "common/sql/sqlite.h"

enum { STAGED_MAX_BYTES = 2 << 20 }; /* while the disk refuses writes */
enum { SPOOL_PAGE_SIZE = 1024, NUMBER_BITS = 40, OWN_LANES = WIRE__LANE__BULK + 1 };

typedef struct {
    int64_t key; /* a record's row is (key << NUMBER_BITS) + number */
    stream_id id;
    uint64_t mark, last;
    uint64_t deleted;  /* the rows up to this are gone, under a mark */
    uint64_t sent;     /* the highest that may have been sent */
    uint64_t released; /* what the file says of `sent`: ahead, so that few sends need a commit */
    bool changed, cut;
} spool_stream;

/* On disk: never renumbered. */
typedef enum { ROW_RECORD, ROW_KEPT, ROW_SHED } row_kind;

/* A record, or a run of `count` shed ones. */
typedef struct {
    int64_t key;
    uint64_t number, count, chain, items;
    row_kind kind;
    buffer body;
} spool_row;

typedef struct {
    char *name;
    buffer value;
    bool is_staged;
} spool_note;

typedef struct {
    content_hash hash;
    buffer item;
} staged_catalog;

typedef struct {
    const char *type;
    char *detail;
} incident;

/* A stream that a restored server has yet to mark as far as it had. */
typedef struct {
    stream_id id;
    uint64_t through;
} doubted_stream;

struct spool {
    spool_settings settings;
    sql *db; /* NULL while it cannot be opened */
    int lock;
    ARRAY(spool_stream) streams;    /* oldest first; this epoch's lanes are the last */
    ARRAY(spool_row) rows;          /* staged, in order of number within a stream */
    ARRAY(spool_note) notes;        /* all, so that reading one cannot fail */
    ARRAY(staged_catalog) catalogs; /* all that this epoch uses */
    size_t saved_catalogs;
    ARRAY(incident) incidents;
    char *told_detail;
    ARRAY(doubted_stream) doubted;
    int64_t restored_us; /* the restore that those are about */
    int64_t welcomed_us; /* the server's time at a welcome since the last commit, or 0 */
    uint64_t staged_bytes, used_bytes, catalog_bytes, errors;
    uint64_t disk_limit; /* what a full disk left room for, or 0 */
    unsigned commits_since_full;
    bool failing;
    bool knows_streams;  /* those of earlier epochs */
    bool has_tried_file; /* in vain, since the last commit */
    bool disk_refuses;   /* the disk is why the file could not be opened */
};

static inline int64_t row_id(int64_t key, uint64_t number)
{
    return (int64_t)((uint64_t)key << NUMBER_BITS | number);
}

static inline uint64_t row_number(int64_t id)
{
    return (uint64_t)id & RECORD_MAX_NUMBER;
}

static inline spool_stream *own_stream(const spool *self, Wire__Lane lane)
{
    return &self->streams.items[self->streams.count - OWN_LANES + lane];
}

void spool_report(spool *self, const char *type, const char *detail);
uint32_t spool_checksum(int64_t id, bytes body);
void spool_insert(spool *self, const spool_row *row);

/* Locks and opens the file and learns its streams, as far as that is not yet done. */
bool spool_attach(spool *self, error *err);
/* After a failed statement: counts it, and sets a damaged file aside. */
void spool_recover(spool *self, const error *failure);
/* The most that the file's pages may take, with room left for its log. */
uint64_t spool_limit(const spool *self);
void spool_measure(spool *self);

/* The number that was doubted of a stream, or 0. */
uint64_t spool_doubted_through(const spool *self, stream_id id);
void spool_settle_doubt(spool *self, stream_id id, uint64_t mark);

/* Replaces the notes that are not staged with the file's. */
void spool_load_notes(spool *self);

/* Within a transaction. */
void spool_date_delivered(spool *self);
void spool_note_delivered(spool *self, const spool_stream *stream);
void spool_shed_file(spool *self);
void spool_shed_memory(spool *self);
