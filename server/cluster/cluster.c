#include "server/cluster/state.h"

#include "server/cluster/calls/chores.h"
#include "server/cluster/calls/mirror.h"
#include "server/cluster/calls/sink_relay.h"
#include "server/cluster/calls/survey.h"
#include "server/cluster/duty.h"
#include "server/cluster/feed.h"
#include "server/cluster/journal/journal.h"
#include "server/cluster/newswire.h"
#include "server/cluster/tenancy.h"
#include "server/demand/board.h"
#include "server/stream/access.h"

#define REPORT_US (200 * MILLISECOND_US)
/* Records take some of this to reach a worker that has nothing else to do. */
#define USUAL_LAG_US (500 * MILLISECOND_US)

static feed *open_feed(void *context, const stream_settings *settings)
{
    cluster *self = context;
    return shared_feed_open(&self->links, settings->feed_age_us, settings->feed_size,
                            &self->is_on_duty);
}

/* A gateway answers for its own part of the queue. */
static stream_backlog measure_backlog(void *context)
{
    cluster *self = context;
    int64_t lag_us = MAX(0, members_longest_lag_us(self->members) - USUAL_LAG_US);
    return (stream_backlog){
        lag_us, (uint64_t)(self->intake_bytes_per_s * MIN(lag_us, MINUTE_US) / SECOND_US)};
}

static void want_deferral(void *context, bool is_wanted)
{
    members_tell_deferral(((cluster *)context)->members, is_wanted);
}

cluster *cluster_open(const cluster_settings *settings, const services *parts, error *err)
{
    cluster *self = memory_new(1, sizeof *self);
    self->parts = parts;
    self->order_news = INT64_MAX;
    if (!engines_open(&self->links, settings, err) ||
        !(self->members = members_open(&self->links, err))) {
        cluster_close(self);
        return NULL;
    }
    self->news = newswire_open(&self->links, self->members);
    self->mirror = mirror_new(self);
    self->peers = (stream_peers){
        self,         self->links.settings.partitions, open_feed, chores_ask, measure_backlog,
        want_deferral};
    return self;
}

void cluster_close(cluster *self)
{
    if (!self)
        return;
    tenancy_free(self->tenancy);
    mirror_free(self->mirror);
    newswire_close(self->news);
    members_close(self->members);
    engines_close(&self->links);
    free(self);
}

journal *cluster_open_journal(cluster *self)
{
    return shared_journal_open(&self->links, &self->counters, &self->intake_bytes_per_s);
}

const stream_peers *cluster_peers(const cluster *self)
{
    return &self->peers;
}

_Atomic int64_t *cluster_order_news(cluster *self)
{
    return &self->order_news;
}

static bool follow(void *context, int topic, int64_t value, error *err)
{
    const services *parts = ((cluster *)context)->parts;
    if (topic == NEWS_NODE_DIED)
        ((cluster *)context)->node_lost_us = clock_boot_us();
    registry_catch_up(parts->registry);
    return news_follow(parts, topic, value, err);
}

/* Tells the others what the pipelines have found, since those wait for nobody. */
static bool report(void *context, error *err)
{
    (void)err;
    cluster *self = context;
    stream *pipelines = self->parts->stream;
    stream_backlog own = crew_backlog(stream_crew(pipelines));
    members_tell_lag(self->members, own.lag_us);
    crew_defer_applications(stream_crew(pipelines), members_want_deferral(self->members));

    size_t catalogs = shelf_count_added(stream_catalogs(pipelines));
    if (catalogs != self->posted_catalogs)
        cluster_post(self, NEWS_CATALOGS, 0);
    self->posted_catalogs = catalogs;

    int64_t oldest_order_us = atomic_exchange(&self->order_news, INT64_MAX);
    if (oldest_order_us != INT64_MAX) {
        order_news_tell(demand_board_news(self->parts->demand), oldest_order_us);
        cluster_post(self, NEWS_DEMAND, oldest_order_us);
    }
    return true;
}

bool cluster_join(cluster *self, error *err)
{
    calls *door = self->links.calls;
    calls_serve(door, CALL_CHORE, chores_serve, self);
    calls_serve(door, CALL_SINKS, sink_relay_serve, self);
    calls_serve(door, CALL_WHEREABOUTS, mirror_serve, self);
    calls_serve(door, CALL_LINK, survey_serve_link, self);
    calls_serve(door, CALL_TOTALS, survey_serve_totals, self);
    sink_office_relay(self->parts->sinks, sink_relay_ask, self);
    fleet_table_set_source(self->parts->fleet, mirror_update, self->mirror);
    calls_start(door);
    bool is_worker = self->links.settings.roles & NODE_WORKER;
    self->tenancy = is_worker ? tenancy_new(self) : NULL;
    if (!members_join(self->members, tenancy_drop, self->tenancy, err))
        return false;
    newswire_start(self->news, follow, self);
    self->reporter = ticker_start("reporter", REPORT_US, report, self);
    self->duty = is_worker ? duty_start(self) : NULL;
    tenancy_start(self->tenancy);
    return true;
}

void cluster_leave(cluster *self)
{
    if (!self)
        return;
    duty_stop(self->duty);
    tenancy_stop(self->tenancy);
    calls_stop(self->links.calls);
    ticker_stop(self->reporter);
    if (self->reporter)
        report(self, &(error){0});
    newswire_stop(self->news);
    members_leave(self->members);
}

void cluster_spread(cluster *self, news_topic topic, int64_t value)
{
    newswire_await(self->news, newswire_post(self->news, topic, value));
}

void cluster_post(cluster *self, news_topic topic, int64_t value)
{
    newswire_post(self->news, topic, value);
}
