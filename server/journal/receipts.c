#include "server/journal/receipts.h"

#include "server/journal/database.h"
#include "server/journal/group.h"

static delivery_outcome note_receipt(sql *db, const delivery *next, int64_t now_us)
{
    sql_value vehicle = sql_int(next->vehicle), key = sql_blob(hash_view(&next->key));
    sql_value content = sql_blob(hash_view(&next->content));
    int64_t known =
        sql_run(db,
                "SELECT CASE WHEN content = ? THEN ? ELSE ? END FROM receipts"
                " WHERE vehicle = ? AND key = ?",
                content, sql_int(DELIVERY_REPEATED), sql_int(DELIVERY_CONFLICT), vehicle, key);
    if (known == DELIVERY_NEW)
        sql_run(db, "INSERT INTO receipts VALUES(?, ?, ?, ?)", vehicle, key, content,
                sql_int(now_us));
    return (delivery_outcome)known;
}

bool journal_deliver(journal *self, delivery *deliveries, size_t count,
                     const journal_entry *entries, int64_t now_us, error *err)
{
    journal_begin(self);
    sql_run(self->db,
            "DELETE FROM receipts WHERE (vehicle, key) IN"
            " (SELECT vehicle, key FROM receipts WHERE received_us < ? LIMIT ?)",
            sql_int(now_us - RECEIPT_LIFE_US), sql_uint(2 * count));
    entry_list fresh = {0};
    bool has_conflict = false;
    for (delivery *next = deliveries; next < deliveries + count; entries += next++->entry_count) {
        next->outcome = next->has_key ? note_receipt(self->db, next, now_us) : DELIVERY_NEW;
        has_conflict |= next->outcome == DELIVERY_CONFLICT;
        for (size_t i = 0; next->outcome == DELIVERY_NEW && i < next->entry_count; i++)
            array_push(&fresh, entries[i]);
    }
    if (!has_conflict)
        journal_write_group(self, fresh.items, fresh.count);
    free(fresh.items);
    if (!has_conflict)
        return journal_commit(self, err);
    journal_abandon(self);
    return true;
}
