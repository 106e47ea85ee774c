/* Appends JSON lines to FOLDER/NAME.open, and from time to time moves that to
 * FOLDER/closed/DATE/NAME-TIME-RANDOM.jsonl. So all under closed/ is whole, synced and never
 * changes.
 */
#include "common/base/file.h"
#include "common/base/random.h"
#include "common/signal/calendar.h"
#include "server/sink/target.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    int64_t age_us, size;
} file_limits;

typedef struct {
    const sink_settings *settings;
    file_limits limits;
    char *path;
    FILE *file; /* NULL until there is something to write */
    moment opened;
} file_sink;

static bool read_limits(const sink_settings *settings, file_limits *limits, error *err)
{
    return (parse_duration(settings_option(settings, "close_after", "10min"), &limits->age_us,
                           err) ||
            error_prefix(err, "options: close_after")) &&
           (parse_size(settings_option(settings, "max_size", "128MB"), &limits->size, err) ||
            error_prefix(err, "options: max_size"));
}

static bool check(const sink_settings *settings, error *err)
{
    return (*settings->url.path == '/' ||
            error_set(err, "url: expected a whole path on the server, as in file:///srv/out")) &&
           read_limits(settings, &(file_limits){0}, err);
}

/* A crash can leave half a line, and a power cut zeros. The cursor has not passed either. */
static bool cut_torn_end(const char *path, off_t *whole_size, error *err)
{
    FILE *file = fopen(path, "r+e");
    if (!file)
        return error_errno(err, "%s", path);
    char *line = NULL;
    size_t capacity = 0;
    *whole_size = 0;
    for (ssize_t length; (length = getline(&line, &capacity, file)) > 0; *whole_size += length)
        if (line[length - 1] != '\n' || strlen(line) != (size_t)length)
            break;
    free(line);
    bool ok =
        (!ferror(file) && ftruncate(fileno(file), *whole_size) == 0 && fsync(fileno(file)) == 0) ||
        error_errno(err, "%s", path);
    fclose(file);
    return ok;
}

static bool move_to_closed(const file_sink *self, int64_t dated_us, error *err)
{
    calendar_time at = calendar_of(dated_us);
    uint32_t random;
    random_secure(&random, sizeof random);
    char *folder = text_format("%s/closed/%04d-%02d-%02d", self->settings->url.path, at.year,
                               at.month, at.day);
    char *path = text_format("%s/%s-%04d%02d%02dT%02d%02d%02d.%03dZ-%08x.jsonl", folder,
                             self->settings->name, at.year, at.month, at.day, at.hour, at.minute,
                             at.second, at.microsecond / 1000, random);
    bool ok = folder_create(folder, err) && file_move(self->path, path, err);
    free(path);
    free(folder);
    return ok;
}

static bool close_leftover(const file_sink *self, error *err)
{
    struct stat status;
    if (stat(self->path, &status) != 0)
        return errno == ENOENT || error_errno(err, "%s", self->path);
    off_t size = 0;
    return cut_torn_end(self->path, &size, err) &&
           (size == 0 || move_to_closed(self, status.st_mtime * SECOND_US, err));
}

static bool close_file(file_sink *self, error *err)
{
    fclose(self->file);
    self->file = NULL;
    return move_to_closed(self, self->opened.utc_us, err);
}

static void close_sink(void *context)
{
    file_sink *self = context;
    if (self->file)
        close_file(self, &(error){0}); /* else the next opening does */
    free(self->path);
    free(self);
}

static void *open_sink(target_context *context, error *err)
{
    file_sink *self = memory_new(1, sizeof *self);
    const sink_settings *settings = self->settings = context->settings;
    self->path = text_format("%s/%s.open", settings->url.path, settings->name);
    if (read_limits(settings, &self->limits, err) && folder_create(settings->url.path, err) &&
        close_leftover(self, err))
        return self;
    close_sink(self);
    return NULL;
}

static bool close_if_due(void *context, error *err)
{
    file_sink *self = context;
    moment now = clock_now();
    bool is_due = self->file && (now.steady_us - self->opened.steady_us >= self->limits.age_us ||
                                 ftello(self->file) >= self->limits.size ||
                                 now.utc_us / DAY_US != self->opened.utc_us / DAY_US);
    return !is_due || close_file(self, err);
}

static bool open_file(file_sink *self, error *err)
{
    self->opened = clock_now();
    return file_replace(self->path, (bytes){0}, err) && /* which syncs its name */
           ((self->file = fopen(self->path, "ae")) || error_errno(err, "%s", self->path));
}

static bool append(void *context, const sink_message *messages, size_t count, error *err)
{
    file_sink *self = context;
    if (!close_if_due(self, err) || (!self->file && !open_file(self, err)))
        return false;
    for (size_t i = 0; i < count && !ferror(self->file); i++) {
        fwrite(messages[i].payload.data, 1, messages[i].payload.size, self->file);
        putc('\n', self->file);
    }
    if (!ferror(self->file) && fflush(self->file) == 0 && fdatasync(fileno(self->file)) == 0)
        return true;
    error_format_errno(err, "%s", self->path);
    fclose(self->file); /* its end may be torn, which the next opening mends */
    self->file = NULL;
    return false;
}

const sink_target file_target = {
    "file",
    FAMILY_SINK,
    {{"file"}},
    (const target_option[]){{"close_after"}, {"max_size"}, {0}},
    .is_json_only = true,
    .check = check,
    .open = open_sink,
    .send = append,
    .tend = close_if_due,
    .close = close_sink,
};
