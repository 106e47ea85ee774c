/* The vehicle's store of records, in SQLite: they stay until the server's mark covers them.
 *
 * Changes are staged in memory, and one synced transaction takes them all: new records, deletions,
 * notes. Nothing here fails. A full spool sheds by priority, a damaged or newer one is set aside,
 * and while the disk refuses writes the staged records stay in bounded memory, and are sent from
 * there. Whatever is gone is loaded as an Absent record that says why.
 */
#pragma once

#include "agent/uplink/exchange.h"
#include "common/record/chain_writer.h"

typedef struct spool spool;

typedef struct {
    const char *path;
    const char *vehicle; /* another vehicle's records are set aside */
    uint64_t epoch;
    int64_t max_size;
    bool never_shed; /* the caller waits while spool_is_full */
} spool_settings;

/* Fails where the path is wrong, or the file is in use or is no spool. On a
 * full or failing disk it starts from memory, and earlier epochs appear with "spool_recovered". */
spool *spool_open(const spool_settings *settings, error *err);
/* Commits first. */
void spool_close(spool *self);

/* Stages the epoch's next record of its lane. One that must be `kept` is never shed. */
void spool_add(spool *self, const written_record *record, bool kept);
uint64_t spool_next_number(const spool *self, Wire__Lane lane);
/* True once after the lane's open chain was lost: its next record must open a new one. */
bool spool_take_cut(spool *self, Wire__Lane lane);

/* Keeps the catalog for as long as this epoch has records. */
void spool_use_catalog(spool *self, const catalog *used);
typedef ARRAY(content_hash) hash_list;
/* Appends the hashes of all that are kept. */
void spool_list_catalogs(spool *self, hash_list *hashes);
bool spool_read_catalog(spool *self, const content_hash *hash, buffer *item);

/* Whether the notes that earlier runs left are known. If not, it tries the file; and if that fails,
 * the next commit does not, so that nothing is written over them unseen. */
bool spool_recall(spool *self);

/* Named values that commit with the records. Empty is absent. */
void spool_set_note(spool *self, const char *name, bytes value);
void spool_read_note(spool *self, const char *name, buffer *value);
void spool_set_number(spool *self, const char *name, int64_t value);
int64_t spool_read_number(spool *self, const char *name);

/* Writes what is staged, then offers every stream to `sender`, if that is given. */
void spool_commit(spool *self, exchange *sender);
record_store spool_store(spool *self);
/* Takes a reply that has a welcome. If the server was restored since the last one, all that it may
 * have lost is offered again, so that it gets what is still here and counts what is not.
 * Gives whether it was. */
bool spool_take_welcome(spool *self, const Wire__Reply *reply, exchange *sender);

typedef struct {
    uint64_t bytes, records; /* records that no mark covers */
    uint64_t records_urgent; /* of those, events and live ones */
    uint64_t staged_bytes, errors;
    uint64_t events_mark;  /* this epoch's */
    uint64_t live_waiting; /* this epoch's live records that were never sent */
    bool failing;          /* the last commit failed */
} spool_status;

spool_status spool_get_status(const spool *self);
bool spool_is_full(const spool *self);
/* Half of its room is taken. */
bool spool_is_nearly_full(const spool *self);

/* What went wrong since the last call, to report. The texts are valid until the next call. */
typedef struct {
    const char *type; /* NULL for nothing more */
    const char *detail;
} spool_incident;

spool_incident spool_take_incident(spool *self);
