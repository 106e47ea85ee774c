#include "server/journal/receipts.h"

#include "common/sql/sql.h"
#include "server/journal/backend.h"

static delivery_outcome note_receipt(sql *db, const delivery *next, int64_t now_us)
{
    sql_value vehicle = sql_int(next->vehicle), key = sql_blob(hash_view(&next->key));
    sql_value content = sql_blob(hash_view(&next->content));
    int64_t known =
        sql_run(db,
                "SELECT CASE WHEN content = ? THEN CAST(? AS BIGINT) ELSE ? END"
                " FROM receipts WHERE vehicle = ? AND key = ?",
                content, sql_int(DELIVERY_REPEATED), sql_int(DELIVERY_CONFLICT), vehicle, key);
    if (known == DELIVERY_NEW)
        sql_run(db, "INSERT INTO receipts VALUES(?, ?, ?, ?)", vehicle, key, content,
                sql_int(now_us));
    return (delivery_outcome)known;
}

bool receipts_sift(sql *db, delivery *deliveries, size_t count, const journal_entry *entries,
                   int64_t now_us, entry_list *fresh)
{
    sql_run(db,
            "DELETE FROM receipts WHERE (vehicle, key) IN"
            " (SELECT vehicle, key FROM receipts WHERE received_us < ? LIMIT ?)",
            sql_int(now_us - RECEIPT_LIFE_US), sql_uint(2 * count));
    bool has_conflict = false;
    for (delivery *next = deliveries; next < deliveries + count; entries += next++->entry_count) {
        next->outcome = next->has_key ? note_receipt(db, next, now_us) : DELIVERY_NEW;
        has_conflict |= next->outcome == DELIVERY_CONFLICT;
        for (size_t i = 0; next->outcome == DELIVERY_NEW && i < next->entry_count; i++)
            array_push(fresh, entries[i]);
    }
    return !has_conflict;
}
