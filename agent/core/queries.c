/* Fetches the queries that the server names, keeps them across restarts, and puts them on board. */
#include "agent/core/core_state.h"

#include "agent/state/item_store.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/record/message.h"

#define FETCH_RETRY_US (10 * SECOND_US)

static const content_hash NO_QUERIES;

static bool assign(core *self, const content_hash *hash, error *err)
{
    query_orders *orders = &self->queries;
    char *path = item_path(orders->folder, hash);
    buffer content = {0};
    Wire__QuerySet *set = NULL;
    bool ok = (hash_equal(hash, &NO_QUERIES) || file_read(path, ITEM_MAX_CONTENT, &content, err)) &&
              ((set = wire__query_set__unpack(NULL, content.size, content.data)) ||
               error_set(err, "%s: does not parse", path));
    if (ok) {
        onboard_assign(orders->onboard, set, self->intake.position > 0);
        wire__query_set__free_unpacked(set, NULL);
        orders->held = *hash;
    }
    item_keep_only(orders->folder, ok ? hash : &orders->held);
    buffer_free(&content);
    free(path);
    return ok;
}

void queries_start(core *self)
{
    query_orders *orders = &self->queries;
    orders->onboard = onboard_new(&(onboard_outputs){
        {intake_take_event, self}, intake_capture_sample, intake_capture_frame, self});
    orders->folder = text_format("%s/queries", self->place.folder);
    content_hash saved = state_load_queries(&self->place);
    error err;
    if (!hash_equal(&saved, &NO_QUERIES) && !assign(self, &saved, &err))
        log_warning("queries: %s; they will be fetched again", err.text);
}

void queries_stop(core *self)
{
    onboard_free(self->queries.onboard);
    free(self->queries.folder);
}

static bool change_to(core *self, const content_hash *hash, error *err)
{
    intake_drain(self);
    bool is_assigned = assign(self, hash, err);
    core_adopt_plan(self);
    if (!is_assigned)
        return false;
    bytes verdicts = onboard_verdicts(self->queries.onboard);
    log_info("queries from the server: %zu, of which %zu can run here", verdicts.size,
             onboard_taps(self->queries.onboard).queries.count);
    if (!state_save_queries(&self->place, hash, err))
        log_warning("%s", err->text);
    return true;
}

/* Gives whether a piece is still missing. */
static bool fetch_on(core *self, const content_hash *wanted, const Wire__Piece *piece)
{
    query_orders *orders = &self->queries;
    error err;
    item_need need;
    bool ok = !piece || !bytes_equal(from_binary(piece->hash), hash_view(wanted)) ||
              item_take_piece(orders->folder, piece, &err);
    if (ok && !hash_equal(wanted, &NO_QUERIES) && item_is_missing(orders->folder, wanted, &need)) {
        exchange_fetch(self->exchange, &need.item, need.offset);
        return true;
    }
    if (!ok || !change_to(self, wanted, &err)) {
        log_warning("queries: %s; trying again later", err.text);
        orders->retry_us = self->now_us + FETCH_RETRY_US;
    }
    return false;
}

void queries_take_reply(core *self, const Wire__Reply *reply)
{
    query_orders *orders = &self->queries;
    content_hash wanted;
    bool is_news = hash_from(from_binary(reply->queries), &wanted) &&
                   !hash_equal(&wanted, &orders->held) && self->now_us >= orders->retry_us;
    bool was_fetching = orders->is_fetching;
    /* There is one fetch at a time, and a config goes first: it may bring the queries' inputs. */
    bool must_wait = self->orders.fetching.is_set;
    orders->is_fetching = is_news && (must_wait || fetch_on(self, &wanted, reply->piece));
    if (was_fetching && !orders->is_fetching && !must_wait)
        exchange_fetch(self->exchange, NULL, 0);
}

bool core_awaits_queries(const core *self)
{
    return !self->queries.has_heard || self->queries.is_fetching;
}
