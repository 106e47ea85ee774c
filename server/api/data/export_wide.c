/* CSV with a row for each time and a column for each signal name, in order of first appearance.
 * Where one name has several values at one time, that time has several rows.
 */
#include "server/api/data/export_format.h"

#include "common/base/csv_cell.h"
#include "server/stream/value.h"

#include <string.h>

#define NO_COLUMN SIZE_MAX

typedef struct {
    char *name;
    char value[NUMBER_TEXT_SIZE];
} wide_column;

typedef struct {
    ARRAY(wide_column) columns;
    ARRAY(size_t) column_of; /* by signal, for the scan under way */
    bool has_row;
    int64_t row_us;
} wide_table;

static size_t find_column(export_job *job, const sample *item, bool may_add)
{
    wide_table *self = job->state;
    while (self->column_of.count <= item->signal)
        array_push(&self->column_of, NO_COLUMN);
    size_t *column = &self->column_of.items[item->signal];
    const char *name = job_signal(job, item)->def->name;
    for (size_t i = 0; *column == NO_COLUMN && i < self->columns.count; i++)
        if (strcmp(self->columns.items[i].name, name) == 0)
            *column = i;
    if (*column == NO_COLUMN && may_add) {
        *column = self->columns.count;
        array_push(&self->columns, (wide_column){text_copy(name)});
    }
    return *column;
}

static void survey(export_job *job, const sample *item)
{
    find_column(job, item, true);
}

static void start(export_job *job)
{
    wide_table *self = job->state;
    self->column_of.count = 0;
    put_text(job->out, "time");
    for (size_t i = 0; i < self->columns.count; i++) {
        put_text(job->out, ",");
        csv_append_cell(job->out, self->columns.items[i].name);
    }
    put_text(job->out, "\n");
}

static void end_row(export_job *job)
{
    wide_table *self = job->state;
    if (!self->has_row)
        return;
    put_time(job->out, self->row_us, job->as_iso);
    for (size_t i = 0; i < self->columns.count; i++) {
        put_text(job->out, ",");
        put_text(job->out, self->columns.items[i].value);
        self->columns.items[i].value[0] = '\0';
    }
    put_text(job->out, "\n");
    self->has_row = false;
}

static void take(export_job *job, const sample *item)
{
    wide_table *self = job->state;
    size_t column = find_column(job, item, false);
    if (column == NO_COLUMN) /* its first sample came after the export began */
        return;
    char *value = self->columns.items[column].value;
    if (item->time_us != self->row_us || *value)
        end_row(job);
    sample_format(job_signal(job, item)->def, item, value);
    self->row_us = item->time_us;
    self->has_row = true;
}

static void release(void *state)
{
    wide_table *self = state;
    for (size_t i = 0; i < self->columns.count; i++)
        free(self->columns.items[i].name);
    free(self->columns.items);
    free(self->column_of.items);
}

const export_format EXPORT_WIDE = {
    .content_type = CSV_TYPE,
    .qualities = QUALITY_BIT(QUALITY_MEASURED),
    .state_size = sizeof(wide_table),
    .survey = survey,
    .start = start,
    .take = take,
    .finish = end_row,
    .release = release,
};
