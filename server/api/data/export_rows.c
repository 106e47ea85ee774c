/* A row for each sample: CSV and JSON lines. */
#include "server/api/data/export_format.h"

#include "server/stream/value.h"

static void start_csv(export_job *job)
{
    put_text(job->out, "time,signal,value,quality\n");
}

static void take_csv(export_job *job, const sample *item)
{
    char value[NUMBER_TEXT_SIZE];
    size_t length = sample_format(job_signal(job, item)->def, item, value);
    const buffer *name = &spelling_of(&job->spellings, job->signals, item->signal)->csv;
    put_time(job->out, item->time_us, job->as_iso);
    put_text(job->out, ",");
    buffer_append(job->out, name->data, name->size);
    put_text(job->out, ",");
    buffer_append(job->out, value, length);
    put_text(job->out, ",");
    put_text(job->out, quality_name(item->quality));
    put_text(job->out, "\n");
}

static void take_jsonl(export_job *job, const sample *item)
{
    put_text(job->out, "{");
    put_sample_members(job->out, &job->spellings, job->signals, item, job->as_iso);
    put_text(job->out, "}\n");
}

const export_format EXPORT_CSV = {CSV_TYPE, ~0u, .start = start_csv, .take = take_csv};
const export_format EXPORT_JSONL = {JSONL_TYPE, ~0u, .take = take_jsonl};
