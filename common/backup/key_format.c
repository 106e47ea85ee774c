#include "common/backup/key_format.h"

const sql_format KEY_EXPORT_FORMAT = {
    .name = "key export",
    .application_id = 0x43764B78, /* "CvKx" */
    .version = 1,
    .schema = "CREATE TABLE vehicles(" EXPORTED_VEHICLES ");"
              "CREATE TABLE memberships(" EXPORTED_MEMBERSHIPS ");"
              "CREATE TABLE keys(" EXPORTED_KEYS ");"
              "CREATE TABLE tokens(" EXPORTED_TOKENS ");"
              "CREATE TABLE key_changes(count)",
};
