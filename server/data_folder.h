/* The folder that holds all that a server stores. */
#pragma once

#include "server/store/registry.h"

/* Creates it if need be, and keeps other servers out of it until this process ends. Then
 * settles what the last one left of its databases: see common/sql/settle.h. */
bool data_folder_claim(const char *folder, error *err);
/* Only keeps them out. */
bool data_folder_lock(const char *folder, error *err);

/* Tells "caravan backup" whether the stores are here, or in a cluster's PostgreSQL. Refuses a
 * node a folder that has stores. */
bool data_folder_note_cluster(const char *folder, bool is_in_cluster, error *err);

/* Where FOLDER/admin.token is missing, issues the token "admin" anew and writes it there.
 * In a cluster, each node has a token of its own, named after it; else `node` is "". */
bool data_folder_provide_token(const char *folder, const char *node, registry *tokens, error *err);
