/* Queries, and what vehicles say about the queries that they were given. Names match in
 * either ASCII letter case. Whoever changes these checks their content: see server/query/book.h.
 */
#pragma once

#include "common/query/expression.h"
#include "proto/stored_query.pb-c.h"
#include "server/ingest/fleet.h"
#include "server/store/registry.h"

/* Each is freed with saved__query__free_unpacked. */
typedef ARRAY(Saved__Query *) saved_query_list;

/* Adds it, or replaces the one of that name. */
registry_result registry_put_query(registry *self, const Saved__Query *saved, error *err);
registry_result registry_delete_query(registry *self, const char *name, error *err);
/* Appends them all, oldest first. */
registry_result registry_list_queries(registry *self, saved_query_list *queries, error *err);

/* As the vehicle last reported them; zeroed if it never has. */
registry_result registry_last_onboard(registry *self, uint32_t vehicle, onboard_queries *onboard,
                                      error *err);
