#include "common/can/log/input.h"

#include "common/base/log.h"
#include "common/base/memory.h"
#include "common/base/spaces.h"
#include "common/can/log/decompressor.h"

#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

enum { MAX_WARNINGS = 5 };

typedef struct {
    size_t start;
    uint64_t line_number;
    bool after_cr;
} place;

struct log_input {
    char *name;
    decompressor *source;
    bool at_end, failed;
    error failure;
    uint64_t broken_count;

    place now, mark;
    bool is_marked, has_cr, may_have_no_break_space;
    size_t end;
    char line[LOG_MAX_LINE_LENGTH + 1];
    char data[LOG_LOOKAHEAD_SIZE + 1]; /* with a NUL at `end` */
};

log_input *log_input_open(const char *path, error *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int descriptor = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        return error_format_errno(err, "cannot open %s", path), NULL;
    log_input *self = memory_new(1, sizeof *self);
    self->name = text_copy(is_stdin ? "standard input" : path);
    self->source = decompressor_new(descriptor);
    return self;
}

void log_input_close(log_input *self)
{
    if (!self)
        return;
    decompressor_free(self->source);
    free(self->name);
    free(self);
}

static bool read_more(log_input *self)
{
    size_t unneeded = self->is_marked ? self->mark.start : self->now.start;
    if (unneeded) {
        memmove(self->data, self->data + unneeded, self->end - unneeded + 1);
        self->end -= unneeded;
        self->now.start -= unneeded;
        self->mark.start = 0;
    }
    if (self->at_end || self->end == LOG_LOOKAHEAD_SIZE)
        return false;
    size_t size = 0;
    self->failed = !decompressor_read(self->source, (uint8_t *)self->data + self->end,
                                      LOG_LOOKAHEAD_SIZE - self->end, &size, &self->failure);
    self->at_end = self->failed || !size;
    self->has_cr = self->has_cr || memchr(self->data + self->end, '\r', size);
    self->may_have_no_break_space |= memchr(self->data + self->end, '\xC2', size) != NULL;
    self->end += size;
    self->data[self->end] = '\0';
    return size > 0;
}

bytes log_input_peek(log_input *self, size_t size)
{
    while (self->end - self->now.start < size && read_more(self))
        continue;
    return (bytes){(uint8_t *)self->data + self->now.start, MIN(size, self->end - self->now.start)};
}

bytes log_input_take(log_input *self, size_t size)
{
    bytes taken = log_input_peek(self, size);
    self->now.start += taken.size;
    return taken;
}

/* Up to a line end, a NUL, or the end of the data. Most logs have no CR, and are faster to search.
 */
static size_t line_length(const log_input *self)
{
    const char *from = self->data + self->now.start;
    return self->has_cr ? strcspn(from, "\r\n") : (size_t)(strchrnul(from, '\n') - from);
}

/* Moves past the next line, and copies what fits. False where nothing is left. */
static bool copy_line(log_input *self, size_t *length, bool *had_nul)
{
    while (self->now.start < self->end || read_more(self)) {
        const char *from = self->data + self->now.start;
        bool was_after_cr = self->now.after_cr;
        size_t size = line_length(self);
        if (*length + size <= LOG_MAX_LINE_LENGTH)
            memcpy(self->line + *length, from, size);
        *length += size;
        self->now.start += size;
        self->now.after_cr = from[size] == '\r';
        if (self->now.start == self->end)
            continue;
        self->now.start++;
        if (!from[size])
            *had_nul = true;
        else if (size || !was_after_cr || from[size] != '\n')
            return true;
    }
    return self->at_end && !self->failed && (*length || *had_nul);
}

const char *log_input_line(log_input *self)
{
    for (;;) {
        size_t length = 0;
        bool had_nul = false;
        if (!copy_line(self, &length, &had_nul))
            return NULL;
        self->now.line_number++;
        if (length > LOG_MAX_LINE_LENGTH || had_nul) {
            log_input_report(self, had_nul ? "the line has NUL bytes" : "the line is too long");
            continue;
        }
        if (self->may_have_no_break_space)
            length = spaces_make_plain(self->line, length);
        self->line[length] = '\0';
        bool has_bom = *self->line == '\xEF' && strncmp(self->line, "\xEF\xBB\xBF", 3) == 0;
        return self->line + (has_bom ? 3 : 0);
    }
}

void log_input_mark(log_input *self)
{
    self->mark = self->now;
    self->is_marked = true;
}

void log_input_rewind(log_input *self)
{
    self->now = self->mark;
    self->is_marked = false;
}

void log_input_report(log_input *self, const char *cause)
{
    if (self->is_marked || ++self->broken_count > MAX_WARNINGS + 1)
        return;
    if (self->broken_count > MAX_WARNINGS)
        log_warning("%s: further broken lines are only counted", self->name);
    else if (self->now.line_number)
        log_warning("%s:%" PRIu64 ": skipped: %s", self->name, self->now.line_number, cause);
    else
        log_warning("%s: skipped: %s", self->name, cause);
}

uint64_t log_input_broken_count(const log_input *self)
{
    return self->broken_count;
}

bool log_input_failed(const log_input *self, error *err)
{
    if (self->failed)
        error_format(err, "%s: %s", self->name, self->failure.text);
    return self->failed;
}

const char *log_input_name(const log_input *self)
{
    return self->name;
}

uint64_t log_input_position(const log_input *self)
{
    return decompressor_position(self->source);
}
