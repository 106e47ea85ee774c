/* Keeps each vehicle's latest samples in a hash and its position in a geo set, and appends the
 * other kinds to a stream. A script compares times, so that what is late or comes twice does no
 * harm.
 */
#include "server/sink/target.h"

#include <hiredis/hiredis.h>
#include <inttypes.h>
#include <math.h>
#include <string.h>

#define MAX_STREAM_LENGTH "100000"

/* KEYS: the latest samples, the script's own notes on them, the positions. ARGV: the vehicle, then
 * for each sample its signal, time, payload, and for lat and lon that name and the value. */
static const char SCRIPT[] =
    "local moved = false\n"
    "for i = 2, #ARGV, 5 do\n"
    "  local known = redis.call('HGET', KEYS[2], 'time:' .. ARGV[i])\n"
    "  if not known or tonumber(ARGV[i + 1]) >= tonumber(known) then\n"
    "    redis.call('HSET', KEYS[1], ARGV[i], ARGV[i + 2])\n"
    "    redis.call('HSET', KEYS[2], 'time:' .. ARGV[i], ARGV[i + 1])\n"
    "    if ARGV[i + 3] ~= '' then\n"
    "      redis.call('HSET', KEYS[2], ARGV[i + 3], ARGV[i + 4])\n"
    "      moved = true\n"
    "    end\n"
    "  end\n"
    "end\n"
    "local at = moved and redis.call('HMGET', KEYS[2], 'lon', 'lat')\n"
    "if at and at[1] and at[2] and math.abs(at[1]) <= 180 and math.abs(at[2]) <= 85.05 then\n"
    "  redis.call('GEOADD', KEYS[3], at[1], at[2], ARGV[1])\n"
    "end\n";

typedef struct {
    const sink_settings *settings;
    redisContext *connection;
    size_t unanswered;
    buffer words; /* of the command being built */
    ARRAY(size_t) lengths;
    ARRAY(const char *) starts;
} redis_sink;

static bool check(const sink_settings *settings, error *err)
{
    return !*settings->url.path ||
           parse_integer(settings->url.path, 0, INT32_MAX, &(int64_t){0}, err) ||
           error_set(err, "url: expected a database's number as its path, or none");
}

static void end_word(redis_sink *self, size_t start)
{
    array_push(&self->lengths, self->words.size - start);
}

/* As printf. */
#define add_word(self, ...)                                                                        \
    do {                                                                                           \
        size_t start = (self)->words.size;                                                         \
        buffer_printf(&(self)->words, __VA_ARGS__);                                                \
        end_word(self, start);                                                                     \
    } while (0)

static void add_bytes(redis_sink *self, bytes word)
{
    buffer_append(&self->words, word.data, word.size);
    array_push(&self->lengths, word.size);
}

static void add_text(redis_sink *self, const char *word)
{
    add_bytes(self, bytes_of_text(word));
}

static void add_key(redis_sink *self, const char *name, const char *vehicle)
{
    add_word(self, "%s:%s%s", settings_option(self->settings, "prefix", "caravan"), name, vehicle);
}

static void queue_command(redis_sink *self)
{
    self->starts.count = 0;
    for (size_t i = 0, at = 0; i < self->lengths.count; at += self->lengths.items[i++])
        array_push(&self->starts, buffer_text(&self->words) + at);
    redisAppendCommandArgv(self->connection, (int)self->starts.count, self->starts.items,
                           self->lengths.items);
    self->unanswered++;
    self->lengths.count = 0;
    buffer_clear(&self->words);
}

static bool take_answers(redis_sink *self, error *err)
{
    bool ok = true;
    for (; ok && self->unanswered > 0; self->unanswered--) {
        redisReply *reply = NULL;
        if (redisGetReply(self->connection, (void **)&reply) != REDIS_OK)
            return error_set(err, "%s", self->connection->errstr);
        ok = reply->type != REDIS_REPLY_ERROR || error_set(err, "Redis refused: %s", reply->str);
        freeReplyObject(reply);
    }
    return ok;
}

static bool greet(redis_sink *self, error *err)
{
    const sink_settings *settings = self->settings;
    if (settings->secret) {
        add_text(self, "AUTH");
        if (settings->user)
            add_text(self, settings->user);
        add_text(self, settings->secret);
        queue_command(self);
    }
    add_text(self, "SELECT");
    add_text(self, *settings->url.path ? settings->url.path : "0");
    queue_command(self);
    return take_answers(self, err);
}

static void close_sink(void *context)
{
    redis_sink *self = context;
    redisFree(self->connection);
    buffer_free(&self->words);
    free(self->lengths.items);
    free(self->starts.items);
    free(self);
}

static void *open_sink(target_context *context, error *err)
{
    redis_sink *self = memory_new(1, sizeof *self);
    self->settings = context->settings;
    const endpoint *host = self->settings->url.hosts.items;
    struct timeval patience = {.tv_sec = CONNECT_PATIENCE_S};
    self->connection = redisConnectWithTimeout(host->host, host->port, patience);
    if (!self->connection)
        abort(); /* out of memory */
    if (self->connection->err || redisSetTimeout(self->connection, patience) != REDIS_OK)
        error_format(err, "%s", self->connection->errstr);
    else if (greet(self, err))
        return self;
    close_sink(self);
    return NULL;
}

static const char *coordinate_of(const redis_sink *self, const sink_message *message)
{
    static const char *const NAMES[] = {"lat", "lon"};
    for (size_t i = 0; i < COUNT_OF(NAMES) && isfinite(message->value); i++)
        if (strcmp(message->subject, settings_rename(self->settings, NAMES[i])) == 0)
            return NAMES[i];
    return "";
}

/* Takes the samples at the start of `messages` that are of one vehicle, and gives their number. */
static size_t queue_samples(redis_sink *self, const sink_message *messages, size_t count)
{
    add_text(self, "EVAL");
    add_text(self, SCRIPT);
    add_text(self, "3");
    add_key(self, "latest:", messages->vehicle);
    add_key(self, "times:", messages->vehicle);
    add_key(self, "positions", "");
    add_text(self, messages->vehicle);
    const sink_message *next = messages;
    for (; next < messages + count && next->is_sample && next->vehicle_id == messages->vehicle_id;
         next++) {
        if (!next->is_state)
            continue;
        const char *coordinate = coordinate_of(self, next);
        add_text(self, next->subject);
        add_word(self, "%" PRId64, next->time_us);
        add_bytes(self, next->payload);
        add_text(self, coordinate);
        if (*coordinate)
            add_word(self, "%.9f", next->value);
        else
            add_text(self, "");
    }
    queue_command(self);
    return (size_t)(next - messages);
}

static size_t queue_note(redis_sink *self, const sink_message *message)
{
    add_text(self, "XADD");
    add_key(self, "items", "");
    const char *const words[] = {"MAXLEN",      "~",       MAX_STREAM_LENGTH, "*",   "kind",
                                 message->kind, "vehicle", message->vehicle,  "item"};
    for (size_t i = 0; i < COUNT_OF(words); i++)
        add_text(self, words[i]);
    add_bytes(self, message->payload);
    queue_command(self);
    return 1;
}

static bool send_all(void *context, const sink_message *messages, size_t count, error *err)
{
    redis_sink *self = context;
    for (size_t i = 0; i < count;)
        i += messages[i].is_sample ? queue_samples(self, &messages[i], count - i)
                                   : queue_note(self, &messages[i]);
    return take_answers(self, err);
}

const sink_target redis_target = {
    "redis",
    FAMILY_SINK,
    {{"redis", 6379, .has_tokens = true}},
    (const target_option[]){{"prefix"}, {0}},
    .check = check,
    .open = open_sink,
    .send = send_all,
    .close = close_sink,
};
