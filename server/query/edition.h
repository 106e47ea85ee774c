/* All of the server's queries at one moment, made ready to run. It never changes, and lasts while
 * anyone has a share of it.
 */
#pragma once

#include "common/query/query.h"
#include "server/store/registry/queries.h"

typedef struct {
    Saved__Query *saved;
    query *query;
} listed_query;

typedef struct {
    ARRAY(listed_query) queries; /* oldest first */
    bool names_groups;
    _Atomic size_t shares;
} query_edition;

/* Gives the first share. */
query_edition *edition_load(registry *source, error *err);
query_edition *edition_share(query_edition *self);
/* Takes NULL. */
void edition_return(query_edition *self);

/* By name, in any letter case; else NULL. */
const listed_query *edition_find(const query_edition *self, const char *name);

/* Makes a definition ready to run, with the register's fences in place of its own. */
registry_result query_compile(registry *fences, const Wire__Query *definition, query **made,
                              error *err);

/* Whether it was chosen for the vehicle, paused or not. */
bool query_is_for(const Saved__Query *saved, const vehicle_info *vehicle);
int compare_vehicle_ids(const void *a, const void *b);
