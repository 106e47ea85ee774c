/* The key export's format. The server writes and takes in such files (server/backup/key_file.h). */
#pragma once

#include "common/sql/sql.h"

/* Each table's columns, which the register has too. */
#define EXPORTED_VEHICLES "id, name, plate, vin, model, enrolled_us"
#define EXPORTED_MEMBERSHIPS "vehicle, group_name"
#define EXPORTED_KEYS "name, generation, vehicle, state, secret"
#define EXPORTED_TOKENS "name, person, role, hash, created_us, expires_us, vehicle, group_names"

extern const sql_format KEY_EXPORT_FORMAT;
