/* Turns the server-sent events into JSON lines, and resumes from its cursor after a break. */
#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/config/quantity.h"
#include "tools/caravan/commands.h"
#include "tools/caravan/time_range.h"

#include <string.h>

enum { HTTP_BAD_REQUEST = 400, HTTP_SERVER_ERROR = 500, LINE_MAX_BYTES = 1 << 20 };

#define RETRY_US SECOND_US

typedef struct {
    client server;
    operand_list vehicles;
    word_list groups, signals, kinds;
    int64_t lines_left;
    const char *driver;
    bool wants_alerts;

    buffer cursor, next_cursor; /* of the last whole event, and of the one under way */
    buffer line, data, output;
    bool is_connected, has_connected, is_stuck;
} tail_command;

static void replace(buffer *text, const char *with)
{
    buffer_clear(text);
    buffer_append(text, with, strlen(with));
}

static void take_line(tail_command *self)
{
    const char *line = buffer_text(&self->line);
    if (strncmp(line, "id: ", 4) == 0) {
        replace(&self->next_cursor, line + 4);
    } else if (strncmp(line, "data: ", 6) == 0) {
        replace(&self->data, line + 6);
    } else if (*line == '\0') {
        replace(&self->cursor, buffer_text(&self->next_cursor));
        if (self->data.size > 0) {
            buffer_printf(&self->output, "%s\n", buffer_text(&self->data));
            self->lines_left--;
        }
        buffer_clear(&self->data);
    }
    buffer_clear(&self->line);
}

static bool take_part(void *context, bytes part, error *err)
{
    tail_command *self = context;
    if (!self->is_connected)
        log_info("following the stream");
    self->is_connected = self->has_connected = true;
    buffer_clear(&self->output);
    while (part.size > 0 && self->lines_left > 0) {
        const uint8_t *end = memchr(part.data, '\n', part.size);
        size_t length = end ? (size_t)(end - part.data) : part.size;
        buffer_append(&self->line, part.data, length);
        bytes passed;
        bytes_take(&part, length + (end != NULL), &passed);
        if (end)
            take_line(self);
    }
    self->is_stuck =
        self->line.size > LINE_MAX_BYTES
            ? !error_set(err, "the answer is no event stream")
            : self->output.size > 0 && !body_to_stdout(NULL, buffer_bytes(&self->output), err);
    return !self->is_stuck && self->lines_left > 0;
}

static void listen_once(tail_command *self, error *err)
{
    buffer path = {0};
    url_path(&path, self->wants_alerts || self->driver ? "/alerts" : "/stream");
    url_query(&path, "driver", self->driver);
    for (int i = 0; i < self->vehicles.count; i++)
        url_query(&path, "vehicle", self->vehicles.items[i]);
    url_query_all(&path, "group", &self->groups);
    url_query_all(&path, "signal", &self->signals);
    url_query_all(&path, "kind", &self->kinds);
    url_query(&path, "cursor", self->cursor.size ? buffer_text(&self->cursor) : NULL);
    buffer_clear(&self->line);
    buffer_clear(&self->data);
    self->is_connected = false;
    if (client_stream(&self->server, buffer_text(&path), take_part, self, err))
        error_format(err, "the server ended the stream");
    buffer_free(&path);
}

static int follow(tail_command *self, const command_spec *spec)
{
    for (;; clock_sleep_us(RETRY_US)) {
        error err;
        listen_once(self, &err);
        long status = self->server.status;
        if (self->lines_left == 0 && !self->is_stuck)
            return EXIT_DONE;
        if (status == HTTP_BAD_REQUEST)
            return options_refuse(spec, "--%s", err.text);
        if (self->is_stuck || !self->has_connected ||
            (status > HTTP_BAD_REQUEST && status < HTTP_SERVER_ERROR)) {
            log_error("%s", err.text);
            return EXIT_FAILED;
        }
        if (self->is_connected)
            log_warning("the connection is lost; trying to resume");
    }
}

int command_tail(int argc, char **argv)
{
    tail_command self = {.lines_left = INT64_MAX};
    const char *cursor = "", *count = NULL;
    const option_spec options[] = {
        {"group", "GROUP", "this group's vehicles too; may be repeated", .list = &self.groups},
        {"signal", "NAME", "only samples of this signal; may have * and ?, and be repeated",
         .list = &self.signals},
        {"kind", "KIND", "sample, event, health, revised or result; may be repeated",
         .list = &self.kinds},
        {"alerts", NULL, "with a driver's token: that driver's alerts", .flag = &self.wants_alerts},
        {"driver", "NAME", "that driver's alerts, in whichever vehicle", .text = &self.driver},
        {"cursor", "CURSOR", "resume after the line with this cursor, or at \"oldest\"",
         .text = &cursor},
        {"count", "N", "end after so many lines", .text = &count},
        {0},
    };
    const command_spec spec = {
        "caravan tail",
        "[NAME]... [OPTION]...",
        "Follows the live stream of the named vehicles, or of all, as JSON lines. After a lost\n"
        "connection it resumes where it was.",
        options,
        CLIENT_OPTIONS(&self.server),
        .max_operands = -1,
    };
    self.vehicles = options_parse(&spec, argc, argv);
    replace(&self.cursor, cursor);
    error err;
    int status = count && !parse_integer(count, 1, INT64_MAX, &self.lines_left, &err)
                     ? options_refuse(&spec, "--count: %s", err.text)
                     : follow(&self, &spec);
    buffer *buffers[] = {&self.cursor, &self.next_cursor, &self.line, &self.data, &self.output};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
    free(self.groups.items);
    free(self.signals.items);
    free(self.kinds.items);
    client_close(&self.server);
    return status;
}
