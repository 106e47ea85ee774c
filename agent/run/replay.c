#include "agent/run/modes.h"

#include "agent/run/host.h"
#include "agent/run/uplink.h"
#include "common/base/log.h"
#include "common/cli/progress.h"
#include "common/decode/recording.h"

#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>

/* A replay that runs flat out syncs this often, not at each flush. */
#define COMMIT_INTERVAL_US (20 * MILLISECOND_US)
/* A longer silence in a log is skipped: it may be a night, or the start of another log. */
#define LONGEST_WAIT_US (10 * MINUTE_US)

/* How long the first reading waits for the server to answer, and then for its queries. */
#define CONTACT_WAIT_US (2 * SECOND_US)
#define QUERY_WAIT_US (30 * SECOND_US)

typedef struct {
    core *core;
    const agent_options *options;
    recording *recording;
    uplink *uplink;
    progress progress;
    uint64_t readings;
    int64_t last_us;                  /* of the last reading */
    int64_t anchor_us, anchor_log_us; /* the log's clock against the machine's */
    int64_t commit_us;
    bool over_budget;
} replay_run;

/* False for a pipe, which cannot be read twice. */
static bool add_content(const char *path, buffer *hashes)
{
    struct stat status;
    content_hash hash;
    if (strcmp(path, "-") == 0 || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !hash_file(path, &hash, &(error){0}))
        return false;
    buffer_append(hashes, hash.data, HASH_SIZE);
    return true;
}

/* Gives whether there is anything left to read. */
static bool resume(const replay_run *self)
{
    const agent_options *options = self->options;
    buffer hashes = {0};
    bool known = !options->nmea || add_content(options->nmea, &hashes);
    for (size_t i = 0; known && i < options->logs.count; i++)
        known = add_content(options->logs.items[i], &hashes);
    content_hash content = hash_bytes(buffer_bytes(&hashes));
    buffer_free(&hashes);
    return !known || core_resume(self->core, &content);
}

static bool goes_on(const replay_run *self)
{
    return !host_wants_stop() && !self->over_budget;
}

static void commit(replay_run *self, int64_t now_us)
{
    core_commit(self->core);
    self->commit_us = now_us + COMMIT_INTERVAL_US;
}

/* Only between readings of different times, so it may flush. */
static int64_t turn(replay_run *self, int64_t until_us)
{
    int64_t now_us = uplink_turn(self->uplink, until_us, -1);
    if (core_is_urgent(self->core)) {
        core_flush(self->core, core_last_flush_us(self->core));
        commit(self, now_us);
    }
    if (progress_due(&self->progress))
        progress_show(&self->progress, "%.0f%% of the log; %" PRIu64 " samples",
                      100 * MAX(recording_progress(self->recording), 0),
                      core_counters(self->core)->samples_chosen);
    return now_us;
}

static void wait_for(replay_run *self, int64_t log_us)
{
    if (self->options->speed == 0 || core_is_resuming(self->core))
        return;
    int64_t now_us = clock_boot_us();
    if (!self->anchor_us || llabs(log_us - self->last_us) > LONGEST_WAIT_US) {
        self->anchor_us = now_us;
        self->anchor_log_us = log_us;
    }
    int64_t due_us =
        self->anchor_us + (int64_t)((double)(log_us - self->anchor_log_us) / self->options->speed);
    while (now_us < due_us && goes_on(self))
        now_us = turn(self, due_us);
}

static void flush(replay_run *self, int64_t log_us)
{
    /* Frames show only through a flush, so only a flush needs to be on time. */
    wait_for(self, MIN(log_us, core_next_flush_us(self->core)));
    core_flush(self->core, log_us);
    int64_t now_us = clock_boot_us();
    if (core_is_resuming(self->core) ||
        (self->options->speed == 0 && now_us < self->commit_us && !core_is_congested(self->core)))
        return;
    commit(self, now_us);
    turn(self, 0);
    while (core_is_congested(self->core) && goes_on(self)) {
        exchange_set_hurry(core_exchange(self->core), true);
        self->over_budget = core_is_over_budget(self->core);
        turn(self, self->over_budget ? 0 : INT64_MAX);
        core_commit(self->core); /* frees what was delivered */
    }
    exchange_set_hurry(core_exchange(self->core), false);
    wait_for(self, log_us);
}

/* A log can be over before a first reply is in. */
static void await_queries(replay_run *self)
{
    int64_t start_us = clock_boot_us();
    for (int64_t now_us = start_us; core_awaits_queries(self->core) && goes_on(self);) {
        bool is_connected = exchange_is_flowing(core_exchange(self->core));
        int64_t until_us = start_us + (is_connected ? QUERY_WAIT_US : CONTACT_WAIT_US);
        if (now_us >= until_us)
            return;
        now_us = uplink_turn(self->uplink, MIN(until_us, now_us + COMMIT_INTERVAL_US), -1);
    }
}

static recording_result play(replay_run *self, error *err)
{
    reading next;
    recording_result result = RECORDING_READING;
    await_queries(self);
    while ((result = recording_next(self->recording, &next, err)) == RECORDING_READING) {
        if (!self->readings++) {
            self->last_us = next.time_us;
            wait_for(self, next.time_us);
        }
        /* Samples of one time stay in one flush, or a resumed replay could not tell a repeated
         * value from a duplicate. */
        if (next.time_us != self->last_us && core_flush_is_due(self->core, next.time_us))
            flush(self, next.time_us);
        if (!goes_on(self) && next.time_us != self->last_us)
            break;
        self->last_us = next.time_us;
        core_take(self->core, &next);
    }
    if (result == RECORDING_END)
        wait_for(self, self->last_us);
    return result;
}

static void summarize(const replay_run *self)
{
    decoder_counts counts = decoder_count(core_plan(self->core)->decoder);
    const Wire__Counters *counters = core_counters(self->core);
    if (counts.unknown && !counts.decoded && !counters->frames_captured)
        log_warning("no frame was decoded: check the DBC file, and that its [can] section names "
                    "the log's interface");
    if (counters->frames_captured)
        log_info("%" PRIu64 " frames were captured", counters->frames_captured);
    log_info("all is durable on the server: %" PRIu64 " samples, in %" PRIu64
             " bytes sent and %" PRIu64 " received",
             counters->samples_chosen, counters->bytes_sent, counters->bytes_received);
}

static int deliver(replay_run *self, recording_result result)
{
    const exchange *sender = core_exchange(self->core);
    for (bool has_told = false; goes_on(self) && !exchange_is_drained(sender);) {
        if (!has_told && result == RECORDING_END && !core_link_is_up(self->core)) {
            log_info("the log is read and in the spool; waiting for the server");
            has_told = true;
        }
        self->over_budget = core_is_over_budget(self->core);
        turn(self, self->over_budget ? 0 : INT64_MAX);
    }
    progress_clear(&self->progress);
    if (result == RECORDING_END && exchange_is_drained(sender)) {
        summarize(self);
        return EXIT_DONE;
    }
    if (result != RECORDING_FAILED)
        log_error("%s before all was delivered; the same command goes on from here",
                  self->over_budget ? "the data budget ran out" : "stopped");
    return EXIT_FAILED;
}

int run_replay(core *agent, const agent_options *options)
{
    error err;
    replay_run self = {
        agent, options,
        recording_open(
            &(recording_options){options->logs.items, options->logs.count, options->nmea}, &err)};
    if (!self.recording) {
        log_error("%s", err.text);
        return EXIT_FAILED;
    }
    bool unread = resume(&self);
    self.uplink = uplink_new(agent);
    uplink_turn(self.uplink, 0, -1);
    recording_result result = unread ? play(&self, &err) : RECORDING_END;
    if (result == RECORDING_FAILED)
        log_error("%s", err.text);
    core_counters(agent)->lines_malformed += recording_malformed(self.recording);
    core_finish(agent, result == RECORDING_END);
    int status = deliver(&self, result);
    uplink_free(self.uplink);
    recording_close(self.recording);
    return status;
}
