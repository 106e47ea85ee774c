/* Locks between the writers of a store in PostgreSQL, held until the transaction ends. Taking one
 * costs no round trip. On SQLite, which has one writer, they do nothing.
 */
#pragma once

#include "common/sql/sql.h"

/* Advisory locks have one range of keys in a database; these start with "CV". */
typedef enum {
    LOCK_SCHEMAS = 0x43560000,
    LOCK_REGISTER,
    LOCK_DEMAND,
    LOCK_LEARNERS,
    LOCK_FLEET_ROWS, /* see history.h */
    LOCK_COHORT,
} lock_name;

void lock_alone(sql *db, lock_name name);
/* The same without waiting, at the cost of a round trip. */
bool lock_try(sql *db, lock_name name);
void lock_shared(sql *db, lock_name name);
/* Alone, for one of many things of a kind. */
void lock_item(sql *db, lock_name kind, int32_t item);
