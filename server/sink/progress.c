#include "server/sink/progress.h"

#define CURSOR "[III]"
#define FORMAT "{s" CURSOR " s" CURSOR " sI sI sI sI sO}"

/* `AS` makes each number an argument of json_pack, or of json_unpack. */
#define CURSOR_VALUES(AS, cursor)                                                                  \
    AS((cursor).place.log), AS((cursor).place.offset), AS((cursor).passed)
#define VALUES(AS, self)                                                                           \
    "notes", CURSOR_VALUES(AS, (self)->cursors[LOG_NOTES]), "samples",                             \
        CURSOR_VALUES(AS, (self)->cursors[LOG_SAMPLES]), "delivered", AS((self)->delivered),       \
        "failures", AS((self)->failures), "gaps", AS((self)->gaps), "delivered_us",                \
        AS((self)->delivered_us)
#define AS_VALUE(number) ((json_int_t)(number))
#define AS_PLACE(number) ((json_int_t *)&(number))

char *progress_write(const sink_progress *self, json_t *state)
{
    json_t *json = json_pack(FORMAT, VALUES(AS_VALUE, self), "state", state);
    char *text = json_dumps(json, JSON_COMPACT);
    json_decref(json);
    return text;
}

json_t *progress_read(sink_progress *self, const char *text)
{
    json_t *json = json_loads(text, 0, NULL), *state = NULL;
    json_unpack(json, FORMAT, VALUES(AS_PLACE, self), "state", &state);
    json_decref(json);
    return state;
}
