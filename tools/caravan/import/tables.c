#include "tools/caravan/import/tables.h"

#include "common/base/clock.h"
#include "common/base/log.h"
#include "common/cli/progress.h"
#include "common/decode/reading.h"
#include "common/signal/text.h"
#include "tools/caravan/import/sender.h"
#include "tools/caravan/import/table_orders.h"
#include "tools/caravan/import/table_signals.h"

#include <inttypes.h>
#include <string.h>

enum { MAX_TIMES_FOR_PERIOD = 1 << 20, MAX_HELD_SAMPLES = 1 << 21, PROGRESS_EVERY_ROWS = 4096 };
enum { SAMPLES_LIKE_A_RIDE = 16 }; /* in the memory that they take */

enum { NOT_FOUND = 404 };

/* The rows of one vehicle. */
typedef struct {
    char *label; /* what the file calls it */
    char *name;  /* NULL where its rows are not wanted */
    import_sender *sender;
} share;

typedef struct {
    const table_import *job;
    json_t *
        spans; /* of the files before: by vehicle and first signal, the last one's path and times */
    table table;
    bool has_orders;
    table_orders orders;
    table_signals signals;

    ARRAY(share) shares;
    json_t *share_by_label;
    ARRAY(int64_t) times_us; /* of the first vehicle's rows */
    int64_t first_us, shift_us;

    sample_list samples;
    size_t held_samples, rows_sent;
    progress line;
} importer;

static share *share_of(importer *self, const csv_row *row)
{
    const char *label = table_cell(&self->table, row, self->table.vehicle);
    const json_t *index = json_object_get(self->share_by_label, label);
    if (index)
        return &self->shares.items[json_integer_value(index)];
    json_object_set_new_nocheck(self->share_by_label, label,
                                json_integer((json_int_t)self->shares.count));
    array_push(&self->shares, (share){text_copy(label)});
    return &self->shares.items[self->shares.count - 1];
}

static bool check_row(void *context, const csv_row *row, int64_t time_us, error *err)
{
    importer *self = context;
    const share *owner = share_of(self, row);
    if (owner == self->shares.items && self->times_us.count < MAX_TIMES_FOR_PERIOD)
        array_push(&self->times_us, time_us);
    if (!self->job->only || strcmp(owner->label, self->job->only) == 0)
        self->first_us = MIN(self->first_us, time_us);
    if (self->shares.count > TABLE_MAX_VEHICLES)
        return error_set(err, "the file has over %d vehicles; split it", TABLE_MAX_VEHICLES);
    return !self->has_orders || table_orders_read(&self->orders, row, (event_sink){0}, err);
}

static int compare_times(const void *a, const void *b)
{
    return (*(const int64_t *)a > *(const int64_t *)b) -
           (*(const int64_t *)a < *(const int64_t *)b);
}

/* The usual step between rows, to two digits; 0 unless most steps are near it. */
static int64_t find_period(int64_t *times_us, size_t count)
{
    qsort(times_us, count, sizeof *times_us, compare_times);
    size_t steps = 0;
    for (size_t i = 1; i < count; i++)
        if (times_us[i] > times_us[i - 1])
            times_us[steps++] = times_us[i] - times_us[i - 1];
    if (steps < 3)
        return 0;
    qsort(times_us, steps, sizeof *times_us, compare_times);
    int64_t median_us = times_us[steps / 2], digit_us = 1;
    size_t near = 0;
    for (size_t i = 0; i < steps; i++)
        near += llabs(times_us[i] - median_us) <= median_us / 4;
    while (digit_us * 100 <= median_us)
        digit_us *= 10;
    bool is_regular = near * 3 >= steps * 2 && median_us <= HOUR_US;
    return is_regular ? time_floor(median_us + digit_us / 2, digit_us) : 0;
}

static bool find_or_enrol(const table_import *job, const char *name, error *err)
{
    buffer path = {0};
    url_path(&path, "/vehicles/%s", name);
    json_t *answer = client_call(job->server, "GET", buffer_text(&path), NULL, err);
    if (!answer && job->server->status == NOT_FOUND) {
        url_path(&path, "/vehicles");
        if (job->enrols)
            answer = client_call(job->server, "POST", buffer_text(&path),
                                 json_pack("{s[{ss}]}", "vehicles", "name", name), err);
        else
            error_format(err, "no vehicle is called \"%s\"; --enroll adds those that are new",
                         name);
    }
    json_decref(answer);
    buffer_free(&path);
    return answer != NULL;
}

static bool name_vehicles(importer *self, error *err)
{
    const table_import *job = self->job;
    const char *blank = strstr(job->vehicle, "{}"), *path = self->table.path;
    if (blank && !job->only && !self->table.vehicle) {
        const char *name = strrchr(path, '/') ? strrchr(path, '/') + 1 : path;
        const char *suffix = strrchr(name, '.');
        free(self->shares.items[0].label);
        self->shares.items[0].label =
            text_copy_n(name, suffix ? (size_t)(suffix - name) : strlen(name));
    }
    if (job->only && !self->table.vehicle)
        return error_set(err,
                         "%s: no column is known to hold the vehicle; name it with --map "
                         "COLUMN=vehicle",
                         path);
    size_t labelled = self->shares.count - (json_object_get(self->share_by_label, "") != NULL);
    const char *only = job->only || blank || labelled <= 1 ? job->only : job->vehicle;
    if (only && !json_object_get(self->share_by_label, only))
        return error_set(err,
                         "%s: \"%s\" holds %zu vehicles, such as \"%s\", and none is \"%s\"; take "
                         "one with --only, or all with {} in the name, as in '%s-{}'",
                         path, self->table.vehicle->text, labelled, self->shares.items[0].label,
                         only, job->vehicle);
    for (share *each = self->shares.items; each < self->shares.items + self->shares.count; each++) {
        if (only && strcmp(each->label, only) != 0)
            continue;
        if (blank && !*each->label && self->table.vehicle)
            return error_set(err, "%s: some rows have nothing under \"%s\"", path,
                             self->table.vehicle->text);
        each->name = blank ? text_format("%.*s%s%s", (int)(blank - job->vehicle), job->vehicle,
                                         each->label, blank + 2)
                           : text_copy(job->vehicle);
        if ((blank || job->enrols) && !find_or_enrol(job, each->name, err))
            return false;
    }
    return true;
}

static bool plan(importer *self, error *err)
{
    self->has_orders = table_orders_find(&self->orders, &self->table);
    if (!table_read(&self->table, (table_visitor){check_row, self, .warns = true}, err))
        return false;
    if (!self->shares.count)
        return error_set(err, "%s: no row has a time", self->table.path);
    if (self->job->start_us && self->has_orders)
        return error_set(err, "%s: --start cannot move rides", self->table.path);
    self->shift_us = self->job->start_us ? *self->job->start_us - self->first_us : 0;
    if (!name_vehicles(self, err))
        return false;
    if (self->has_orders)
        return (self->signals.catalog = catalog_new(&(signal_list){0}, err)) != NULL;
    int64_t period_us = find_period(self->times_us.items, self->times_us.count);
    return table_signals_choose(&self->signals, &self->table, period_us, err);
}

/* All that changes the samples, but for the file and the catalog. */
static content_hash method_of(const importer *self, const share *owner)
{
    const table_options *options = &self->job->options;
    buffer method = {0};
    buffer_printf(&method, "%s\n%s\n%" PRId64 " %" PRId64 " %d %d %d", owner->label,
                  options->columns ? options->columns : "", self->first_us, self->shift_us,
                  self->table.dates, options->decimal_mark, options->skips_bad_rows);
    for (size_t i = 0; i < options->maps.count; i++)
        buffer_printf(&method, "\n%s", options->maps.items[i]);
    content_hash hash = hash_bytes(buffer_bytes(&method));
    buffer_free(&method);
    return hash;
}

static void take_event(void *sender, const vehicle_event *event)
{
    import_add_event(sender, event);
}

static bool flush_all(importer *self, error *err)
{
    self->held_samples = 0;
    for (size_t i = 0; i < self->shares.count; i++)
        if (self->shares.items[i].sender && !import_flush(self->shares.items[i].sender, err))
            return false;
    return true;
}

static bool send_row(void *context, const csv_row *row, int64_t time_us, error *err)
{
    importer *self = context;
    if (++self->rows_sent % PROGRESS_EVERY_ROWS == 0 && progress_due(&self->line))
        progress_show(&self->line, "%zu%% of %s", 100 * self->rows_sent / self->table.row_count,
                      self->table.path);
    import_sender *sender = share_of(self, row)->sender;
    if (!sender)
        return true;
    if (self->has_orders) {
        self->held_samples += SAMPLES_LIKE_A_RIDE;
        return table_orders_read(&self->orders, row, (event_sink){take_event, sender}, err) &&
               (self->held_samples < MAX_HELD_SAMPLES || flush_all(self, err));
    }
    self->samples.count = 0;
    table_signals_read(&self->signals, row, time_us + self->shift_us, &self->samples);
    self->held_samples += self->samples.count;
    return import_add_samples(sender, self->samples.items, self->samples.count, err) &&
           (self->held_samples < MAX_HELD_SAMPLES || flush_all(self, err));
}

/* A folder of many vehicles' files, or of drives that each count from 0, is no one history. */
static void warn_of_overlap(importer *self, const share *owner, const import_totals *totals)
{
    char *key = text_format("%s\n%s", owner->name, self->signals.catalog->signals.items[0].name);
    const char *path = NULL;
    json_int_t from_us = 0, to_us = 0;
    if (json_unpack(json_object_get(self->spans, key), "[sII]", &path, &from_us, &to_us) == 0 &&
        MIN(to_us, totals->to_us) - MAX(from_us, totals->from_us) >
            (totals->to_us - totals->from_us) / 2)
        log_warning("%s covers the same time as %s, so %s now has both mixed; with {} in the name, "
                    "each file gets its own vehicle",
                    self->table.path, path, owner->name);
    json_object_set_new_nocheck(self->spans, key,
                                json_pack("[oII]", json_string_nocheck(self->table.path),
                                          (json_int_t)totals->from_us, (json_int_t)totals->to_us));
    free(key);
}

static bool finish_share(importer *self, const share *owner, error *err)
{
    import_totals totals;
    if (!import_finish(owner->sender, &totals, err))
        return false;
    char from[TIME_TEXT_SIZE] = "", to[TIME_TEXT_SIZE] = "";
    if (!totals.samples) {
        log_info("%s: %" PRIu64 " events of %s", self->table.path, totals.events, owner->name);
        return true;
    }
    format_time_iso(totals.from_us, from);
    format_time_iso(totals.to_us, to);
    log_info("%s: %" PRIu64 " samples of %s, from %s to %s", self->table.path, totals.samples,
             owner->name, from, to);
    warn_of_overlap(self, owner, &totals);
    return true;
}

static bool send_table(importer *self, error *err)
{
    const table_import *job = self->job;
    const char *path = self->table.path;
    content_hash content;
    if (!hash_file(path, &content, err))
        return false;
    share *end = self->shares.items + self->shares.count;
    for (share *each = self->shares.items; each < end; each++)
        if (each->name)
            each->sender =
                import_sender_new(&(import_settings){job->server, each->name, self->signals.catalog,
                                                     content, method_of(self, each), job->replace});
    bool is_sent = table_read(&self->table, (table_visitor){send_row, self}, err);
    progress_clear(&self->line);
    for (size_t i = 0; is_sent && i < self->shares.count; i++)
        is_sent = !self->shares.items[i].sender || finish_share(self, &self->shares.items[i], err);
    if (self->signals.unreadable_cells > 1)
        log_warning("%s: %zu cells in all are no numbers", path, self->signals.unreadable_cells);
    if (is_sent && !time_is_date(self->first_us + self->shift_us))
        log_warning("%s has no dates; to give it one, import it again with --replace --start TIME",
                    path);
    return is_sent;
}

static void free_importer(importer *self)
{
    for (size_t i = 0; i < self->shares.count; i++) {
        import_sender_free(self->shares.items[i].sender);
        free(self->shares.items[i].label);
        free(self->shares.items[i].name);
    }
    free(self->shares.items);
    json_decref(self->share_by_label);
    free(self->times_us.items);
    free(self->samples.items);
    table_signals_free(&self->signals);
    table_close(&self->table);
}

bool import_tables(const table_import *job)
{
    size_t imported = 0, failed = 0;
    bool can_send = true;
    json_t *spans = json_object();
    for (size_t i = 0; can_send && i < job->files->count; i++) {
        const listed_file *file = &job->files->items[i];
        importer self = {job, spans, .share_by_label = json_object(), .first_us = INT64_MAX};
        error err;
        if (table_open(&self.table, file->path, &job->options, &err) && plan(&self, &err) &&
            (can_send = send_table(&self, &err))) {
            imported++;
        } else if (file->is_from_folder && self.table.lacks_times) {
            log_warning("skipped %s", err.text);
        } else {
            log_error("%s", err.text);
            failed++;
        }
        free_importer(&self);
    }
    json_decref(spans);
    if (!imported && !failed)
        log_error("found no log or table to import");
    return imported && !failed;
}
