/* The server's queries and fences while it runs. Changes go through here to the register, and take
 * effect as their calls return. Safe from any thread; reading never waits for a change.
 */
#pragma once

#include "proto/stored_fence.pb-c.h"
#include "server/query/edition.h"
#include "server/query/roster.h"

enum { BOOK_MAX_QUERIES = 1000 };

typedef struct query_book query_book;

/* Borrows the register. Close it after the last roster is returned. */
query_book *query_book_open(registry *source, error *err);
void query_book_close(query_book *self);

/* Puts what the register now holds in force: another process may have changed it. */
bool query_book_reload(query_book *self, error *err);

/* A share of the current one. */
query_edition *query_book_edition(query_book *self);

/* NULL where the vehicle has no query that runs. It is the same one for as long as its queries are,
 * while someone holds it. */
const roster *query_book_take_roster(query_book *self, uint32_t vehicle);
/* Takes NULL. */
void query_book_return_roster(query_book *self, const roster *taken);
/* Grows whenever a vehicle's roster may have changed. */
uint64_t query_book_revision(query_book *self);

/* Replaces the query of that name, if it was last changed at `replaced_us`; 0 adds a new one. */
registry_result query_book_put(query_book *self, const Saved__Query *saved, int64_t replaced_us,
                               error *err);
registry_result query_book_remove(query_book *self, const char *name, error *err);

/* Their outlines must be valid. Queries that name a fence follow its new shape. */
registry_result query_book_put_fences(query_book *self, Saved__Fence *const *fences, size_t count,
                                      int64_t now_us, error *err);
/* Refuses one that a query names. */
registry_result query_book_remove_fence(query_book *self, const char *name, error *err);
