#include "server/store/cluster/news.h"

enum { KEPT_NEWS = 10000 };

int64_t news_append(sql *db, const news_item *item)
{
    return sql_run(
        db,
        "WITH head AS (UPDATE heads SET position = position + 1 WHERE log = ?"
        "    RETURNING position),"
        "  gone AS (DELETE FROM news WHERE position = (SELECT position FROM head) - ?::int8)"
        " INSERT INTO news SELECT position, ?::int8, ?::int8, ?::int8 FROM head"
        " RETURNING position",
        sql_int(HEAD_NEWS), sql_int(KEPT_NEWS), sql_int(item->node), sql_int(item->topic),
        sql_int(item->value));
}

void news_read(sql *db, int64_t after, news_list *items)
{
    sql_row *row = sql_query(
        db, "SELECT position, node, topic, value FROM news WHERE position > ? ORDER BY position",
        sql_int(after));
    while (sql_next(db, row))
        array_push(items, (news_item){sql_column_int(row, 0), sql_column_int(row, 1),
                                      sql_column_int32(row, 2), sql_column_int(row, 3)});
}
