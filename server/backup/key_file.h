/* The key export: a small SQLite file with the register's vehicles, groups, keys and token hashes.
 *
 * Triggers count each change to those tables, and an export carries that count. So a register can
 * tell that it is an older copy, and catch up. `live` is a connection to register.db.
 */
#pragma once

#include "common/sql/sql.h"

int64_t key_file_count_changes(sql *live);

/* Replaces the file in one step, and gives the count that it carries. Holds up no writer. */
bool key_file_write(const char *register_path, const char *path, int64_t *changes, error *err);

typedef struct {
    int64_t changes;
    bool is_newer; /* than the register */
    bool has_vehicles;
} key_file_state;

/* Refuses a damaged export, another fleet's, and one that has gone another way than the register.
 */
bool key_file_compare(sql *live, const char *path, key_file_state *state, error *err);

/* Makes the register's tables those of a newer file, wholly or not at all. A key that the register
 * has retired stays so. */
bool key_file_take_in(sql *live, const char *path, error *err);
