#include "server/store/registry/groups.h"

#include "server/store/registry/database.h"

#include <stdio.h>

registry_result registry_list_groups(registry *self, group_list *groups, error *err)
{
    sql *db = registry_begin_read(self);
    sql_row *row = sql_query(
        db, "SELECT group_name, count(*) FROM memberships GROUP BY group_name ORDER BY group_name");
    while (sql_next(db, row)) {
        group_info group = {.vehicles = (uint32_t)sql_column_int(row, 1)};
        snprintf(group.name, sizeof group.name, "%s", sql_column_text(row, 0));
        array_push(groups, group);
    }
    return registry_end_read(self, REGISTRY_OK, err);
}
