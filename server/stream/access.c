#include "server/stream/access.h"

#include "server/stream/quality/posting.h"
#include "server/stream/stream_state.h"

static bool ask(stream *self, const chore *asked, chore_answer *answer, error *err)
{
    return self->peers ? self->peers->ask(self->peers->context, asked, answer, err)
                       : crew_do(self->crew, asked, answer, err) == CREW_DONE;
}

static chore chore_for(const stream *self, chore_kind kind, uint32_t vehicle)
{
    return (chore){kind, share_of(vehicle, crew_count_shares(self->crew)), vehicle};
}

/* Once all that is in the journal now has been processed, like the next. */
static bool ask_about(stream *self, chore_kind kind, uint32_t vehicle, chore_answer *answer,
                      error *err)
{
    chore asked = chore_for(self, kind, vehicle);
    return journal_find_end(self->journal, &asked.position, err) && ask(self, &asked, answer, err);
}

static bool ask_all(stream *self, chore_kind kind, error *err)
{
    chore asked = {kind};
    bool is_done = journal_find_end(self->journal, &asked.position, err);
    for (; is_done && asked.share < crew_count_shares(self->crew); asked.share++)
        is_done = ask(self, &asked, &(chore_answer){0}, err);
    return is_done;
}

vehicle_status stream_vehicle_status(stream *self, uint32_t vehicle)
{
    chore asked = chore_for(self, CHORE_STATUS, vehicle);
    chore_answer answer = {.status.reported = WIRE__COUNTERS__INIT};
    ask(self, &asked, &answer, &(error){0});
    return answer.status;
}

bool stream_catch_up(stream *self, uint32_t vehicle, error *err)
{
    return ask_about(self, CHORE_REACH, vehicle, &(chore_answer){0}, err);
}

bool stream_latest(stream *self, uint32_t vehicle, latest_list *latest, error *err)
{
    chore_answer answer = {.latest = *latest};
    bool is_done = ask_about(self, CHORE_LATEST, vehicle, &answer, err);
    *latest = answer.latest;
    return is_done;
}

history *stream_history(stream *self, uint32_t vehicle, error *err)
{
    bool is_current = ask_about(self, CHORE_SAVE, vehicle, &(chore_answer){0}, err);
    return is_current ? stream_connect(self, err) : NULL;
}

history *stream_fleet_history(stream *self, error *err)
{
    return ask_all(self, CHORE_SAVE_FEW, err) ? stream_connect(self, err) : NULL;
}

bool stream_save_all(stream *self, error *err)
{
    return ask_all(self, CHORE_SAVE_ALL, err);
}

/* The bulk goes in small transactions, beside the pipelines. */
static bool erase_bulk(history *store, uint32_t vehicle, error *err)
{
    for (size_t count = 1; count > 0;) {
        history_begin_with_fleet_rows(store, vehicle);
        count = posting_withdraw(store, vehicle);
        count = count > 0 ? count : history_erase(store, vehicle);
        if (!history_commit(store, err))
            return false;
    }
    return true;
}

/* The journal can be purged of the vehicle only once no other vehicle needs it. */
static bool erase_rest(stream *self, uint32_t vehicle, error *err)
{
    return ask_about(self, CHORE_ERASE, vehicle, &(chore_answer){0}, err) &&
           stream_save_all(self, err) && feed_erase(self->shared.feed, vehicle, err);
}

bool stream_erase(stream *self, uint32_t vehicle, error *err)
{
    history *store = stream_connect(self, err);
    bool is_erased = store && erase_bulk(store, vehicle, err) && erase_rest(self, vehicle, err) &&
                     journal_purge(self->journal, err) && history_scrub(store, err);
    history_close(store);
    return is_erased;
}

const stream_settings *stream_get_settings(const stream *self)
{
    return &self->settings;
}

shelf *stream_catalogs(stream *self)
{
    return self->shared.catalogs;
}

feed *stream_feed(stream *self)
{
    return self->shared.feed;
}

history *stream_connect(stream *self, error *err)
{
    return history_open(self->location, err);
}

void stream_count_expired_cursor(stream *self)
{
    self->cursors_expired++;
}
