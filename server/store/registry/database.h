/* The register, as its own files see it. */
#pragma once

#include "common/sql/sql.h"
#include "server/store/dialect.h"
#include "server/store/registry.h"

/* Each is a transaction on a connection that it holds until its end. The end gives `result`, unless
 * the database failed; a change is committed only with REGISTRY_OK. */
sql *registry_begin_read(registry *self);
registry_result registry_end_read(registry *self, registry_result result, error *err);
sql *registry_begin_change(registry *self);
registry_result registry_end_change(registry *self, registry_result result, error *err);
/* For what nobody keeps in memory: it leaves the revision as it is. */
registry_result registry_end_note(registry *self, error *err);

/* Outside a transaction. Leaves no copy of deleted rows in any file. */
registry_result registry_scrub(registry *self, error *err);

/* As error_set, but gives `result`. */
#define refuse(result, ...) (error_format(__VA_ARGS__), result)

/* In a change: a key above all that the table has. */
#define NEXT_KEY(table, key) "(SELECT coalesce(max(" key "), 0) + 1 FROM " table ")"

/* Copies a column into a char array. */
#define COPY_COLUMN(array, row, column)                                                            \
    snprintf(array, sizeof(array), "%s", sql_column_text(row, column))

/* On disk: never renumbered. */
typedef enum { KEY_RETIRED = 0, KEY_CURRENT = 1, KEY_NEXT = 2 } key_state;

/* Text that people typed: at most `max_length` bytes, without control characters. */
bool check_text(const char *what, const char *text, size_t max_length, error *err);
/* The name of a vehicle, group or token, which must fit in a URL's path and a file's name. */
bool check_name(const char *what, const char *name, error *err);

/* Retires the vehicle's keys, and gives it a new one. */
void issue_key(sql *db, uint32_t vehicle, const char *vehicle_name);
