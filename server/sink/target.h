/* What a kind of sink implements. A new one is a file in targets/ and a row in TARGETS.
 *
 * A target's calls come from one thread. After any of them fails it is closed, opened again after a
 * pause, and given the same messages. So it keeps no queue and never retries by itself.
 */
#pragma once

#include "server/services.h"
#include "server/sink/settings.h"
#include "server/stream/feed_items.h"

#include <stdatomic.h>

/* clang-format off */
#define TARGETS(ROW) \
    ROW(kafka) \
    ROW(mqtt) \
    ROW(nats) \
    ROW(postgresql) \
    ROW(redis) \
    ROW(webhook) \
    ROW(file) \
    ROW(mail) \
    ROW(chat) \
    /* end */
/* clang-format on */

#define CONNECT_PATIENCE_S 5
#define SEND_PATIENCE_S 30
#define POLL_MS 100 /* between a wait's calls to target_may_wait */

/* One item. No text is NULL. */
typedef struct {
    const char *kind;
    uint32_t vehicle_id; /* 0 for a gap notice, whose vehicle is "" */
    const char *vehicle;
    const char *subject; /* a sample's signal, an event's type, or "" */
    uint64_t id;
    uint32_t revision;
    int64_t time_us, published_us;
    bytes payload; /* in the sink's format */

    bool is_sample;
    bool is_state; /* a sample that may stand as its signal's latest */
    double value;  /* NaN for none */
} sink_message;

typedef struct {
    const services *parts;
    const sink_settings *settings;
    struct bulletin *alerts; /* server/sink/notify/bulletin.h */
    json_t *state;           /* an object of the target's own, saved along with the cursor */
    uint64_t notices;        /* that a notification rule has sent */
    bool must_save;          /* the state, at once */
    atomic_bool stopping;
} target_context;

typedef struct {
    const char *name;
    const char *const *choices; /* NULL for any text */
    bool is_secret;
} target_option;

typedef struct notice notice;

struct sink_target {
    const char *name;
    sink_family family;
    url_scheme schemes[3];        /* up to the first without a name */
    const target_option *options; /* ends with an empty row */
    size_t max_messages;          /* in one send; 0 leaves that open */
    bool is_json_only, takes_many_hosts;

    /* Refuses what could never work, without I/O. May be NULL. */
    bool (*check)(const sink_settings *settings, error *err);
    /* `context` outlives what it gives. */
    void *(*open)(target_context *context, error *err);
    /* True only once the other side has taken them all. */
    bool (*send)(void *self, const sink_message *messages, size_t count, error *err);
    /* Called between sends, and many times a second without them. May be NULL. */
    bool (*tend)(void *self, error *err);
    void (*close)(void *self);
    /* For notification rules: see notify/notifier.h. From any thread. */
    bool (*post)(const target_context *context, const notice *message, error *err);
};

#define DECLARE_TARGET(name) extern const sink_target name##_target;
TARGETS(DECLARE_TARGET)

extern const char *const ON_OFF[];

/* The family's target for a URL's scheme. The error lists the schemes. */
const sink_target *target_find(sink_family family, const char *url, const url_scheme **scheme,
                               error *err);

/* False once the sink is stopping, or `patience_s` have passed since `since_us` (clock_boot_us). */
bool target_may_wait(const target_context *context, int64_t since_us, int patience_s, error *err);

/* For a URL's path that names a topic or a prefix: letters, digits, "-", "_" and `also`. */
bool target_check_path(const sink_settings *settings, const char *what, const char *also,
                       error *err);
/* That path, or "caravan". */
const char *target_prefix(const sink_settings *settings);

/* Replaces `topic` with the prefix, vehicle, kind and subject. Within the last three, control
 * characters and those in `reserved` become "_". */
void target_topic(const sink_settings *settings, const sink_message *message, char separator,
                  const char *reserved, buffer *topic);

enum { MESSAGE_KEY_SIZE = 32 };

/* "ID-REVISION": the same whenever the message is sent again. */
void message_key(const sink_message *message, char key[MESSAGE_KEY_SIZE]);
