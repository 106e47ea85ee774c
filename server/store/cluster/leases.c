#include "server/store/cluster/leases.h"

#include <stdio.h>

#define AFTER(duration_us) "now() + " duration_us "::int8 * interval '1 microsecond'"

void nodes_join(sql *db, const node_row *node, int64_t life, int64_t lease_us)
{
    sql_run(db,
            "INSERT INTO nodes VALUES(?, ?, ?, ?, 0, 0, ?, " AFTER("?") ") ON CONFLICT DO NOTHING",
            sql_int(node->id), sql_int(life), sql_text(node->name), sql_int(node->roles),
            sql_int(node->followed), sql_int(lease_us));
}

bool nodes_renew(sql *db, const node_row *node, int64_t lease_us)
{
    return sql_run(db,
                   "UPDATE nodes SET lag_us = ?, wants_deferral = ?, followed = ?,"
                   " expires = " AFTER("?") " WHERE id = ? RETURNING 1",
                   sql_int(node->lag_us), sql_int(node->wants_deferral), sql_int(node->followed),
                   sql_int(lease_us), sql_int(node->id));
}

void nodes_remove(sql *db, int64_t id)
{
    sql_run(db, "DELETE FROM nodes WHERE id = ?", sql_int(id));
}

void nodes_list(sql *db, node_list *nodes)
{
    nodes->count = 0;
    sql_row *row = sql_query(db, "SELECT id, name, roles, lag_us, wants_deferral, followed,"
                                 " (expires < now())::int4::int8 FROM nodes ORDER BY name, id");
    while (sql_next(db, row)) {
        node_row next = {.id = sql_column_int(row, 0),
                         .roles = (unsigned)sql_column_int(row, 2),
                         .lag_us = sql_column_int(row, 3),
                         .wants_deferral = sql_column_int(row, 4),
                         .followed = sql_column_int(row, 5),
                         .has_expired = sql_column_int(row, 6)};
        snprintf(next.name, sizeof next.name, "%s", sql_column_text(row, 1));
        array_push(nodes, next);
    }
}

int64_t nodes_reap(sql *db)
{
    return sql_run(db, "WITH gone AS (DELETE FROM nodes WHERE expires < now() RETURNING id)"
                       " SELECT count(DISTINCT id), count(pg_terminate_backend(pid))"
                       " FROM gone LEFT JOIN pg_stat_activity"
                       " ON application_name = '" NODE_SESSION_PREFIX "' || to_hex(id)"
                       " AND usename = session_user");
}

void leases_list(sql *db, lease_row leases[LEASE_COUNT])
{
    sql_row *row = sql_query(db,
                             "SELECT number, generation, holding.id, inheriting.id, load"
                             " FROM leases LEFT JOIN nodes AS holding ON holding.id = holder"
                             " LEFT JOIN nodes AS inheriting ON inheriting.id = heir"
                             " WHERE number < ?",
                             sql_int(LEASE_COUNT));
    while (sql_next(db, row))
        leases[sql_column_int(row, 0)] =
            (lease_row){sql_column_int(row, 1), sql_column_int(row, 2), sql_column_int(row, 3),
                        sql_column_real(row, 4)};
}

int64_t leases_claim(sql *db, unsigned number, int64_t generation, int64_t node)
{
    return sql_run(db,
                   "UPDATE leases SET holder = ?3, generation = generation + 1"
                   " WHERE number = ?1 AND generation = ?2"
                   " AND (holder = ?3 OR holder NOT IN (SELECT id FROM nodes))"
                   " AND ?3 IN (SELECT id FROM nodes) RETURNING generation",
                   sql_int(number), sql_int(generation), sql_int(node));
}

void leases_release(sql *db, unsigned number, int64_t node)
{
    sql_run(db,
            "UPDATE leases SET holder = 0, generation = generation + 1"
            " WHERE number = ? AND holder = ?",
            sql_int(number), sql_int(node));
}

void leases_set_heir(sql *db, unsigned number, int64_t node)
{
    sql_run(db, "UPDATE leases SET heir = ? WHERE number = ?", sql_int(node), sql_int(number));
}

void leases_set_load(sql *db, unsigned number, double load)
{
    sql_run(db, "UPDATE leases SET load = ? WHERE number = ?", sql_real(load), sql_int(number));
}
