#include "common/can/dbc/draft.h"

#include "common/base/log.h"
#include "common/can/dbc/encoding.h"

#include <stdarg.h>
#include <stdio.h>

enum { MAX_WARNINGS = 10 };

void draft_free(dbc_draft *self)
{
    for (draft_message *message = self->messages; message; message = message->hh.next)
        free(message->signals.items);
    HASH_CLEAR(hh, self->messages);
    HASH_CLEAR(hh, self->label_tables);
    signal_set_free(&self->scratch);
}

void draft_warn(dbc_draft *self, const char *format, ...)
{
    if (++self->warning_count > MAX_WARNINGS) {
        if (self->warning_count == MAX_WARNINGS + 1)
            log_warning("%s: further warnings are not shown", self->path);
        return;
    }
    char text[400];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    log_warning("%s:%u: %s", self->path, self->line, text);
}

draft_message *draft_find_message(dbc_draft *self, uint64_t written_id)
{
    draft_message *message = NULL;
    HASH_FIND(hh, self->messages, &written_id, sizeof written_id, message);
    return message;
}

draft_signal *draft_find_signal(draft_message *message, const char *name)
{
    for (size_t i = 0; message && i < message->signals.count; i++)
        if (strcmp(message->signals.items[i].name, name) == 0)
            return &message->signals.items[i];
    return NULL;
}

char *draft_text(dbc_draft *self, bytes written, signal_set *owner)
{
    char text[DBC_MAX_TEXT_LENGTH + 1];
    if (!text_repair_utf8(written, text, sizeof text) && !self->warned_of_encoding) {
        self->warned_of_encoding = true;
        log_warning("%s:%u: a unit or label has bytes that do not fit the encoding; name the "
                    "file's own with the `encoding` setting or --encoding, such as cp1252 or gbk",
                    self->path, self->line);
    }
    char *out = text;
    for (const char *at = text; *at; at++)
        if (at[0] != '\\' || at[1] != '"')
            *out++ = *at;
    *out = '\0';
    return signal_set_text(owner, text);
}
