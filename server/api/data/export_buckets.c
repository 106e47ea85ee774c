/* Minimum, mean and maximum of each signal's measured samples in each bucket of time. Buckets start
 * at multiples of their length since 1970; one without samples has no row.
 */
#include "server/api/data/export_format.h"

#include "common/base/clock.h"
#include "server/stream/value.h"

#include <inttypes.h>

typedef struct {
    uint64_t count;
    double sum, lowest_value, highest_value;
    sample lowest, highest; /* so that they are spelled as any other export spells them */
} summary;

typedef struct {
    bool as_json;
    int64_t start_us;
    ARRAY(summary) summaries; /* by identity */
} bucket;

static void put_row(export_job *job, uint32_t identity, const summary *of)
{
    const bucket *self = job->state;
    char lowest[NUMBER_TEXT_SIZE], mean[NUMBER_TEXT_SIZE], highest[NUMBER_TEXT_SIZE];
    sample_format(job_signal(job, &of->lowest)->def, &of->lowest, lowest);
    sample_format(job_signal(job, &of->highest)->def, &of->highest, highest);
    format_computed(of->sum / (double)of->count, mean);
    const signal_spelling *name = spelling_of(&job->spellings, job->signals, identity);
    if (!self->as_json) {
        put_time(job->out, self->start_us, job->as_iso);
        buffer_printf(job->out, ",%s,%s,%s,%s,%" PRIu64 "\n", buffer_text(&name->csv), lowest, mean,
                      highest, of->count);
        return;
    }
    put_text(job->out, "{\"time\":");
    put_json_time(job->out, self->start_us, job->as_iso);
    buffer_printf(job->out, ",%s,\"min\":", buffer_text(&name->json));
    put_json_number(job->out, lowest);
    put_text(job->out, ",\"mean\":");
    put_json_number(job->out, mean);
    put_text(job->out, ",\"max\":");
    put_json_number(job->out, highest);
    buffer_printf(job->out, ",\"count\":%" PRIu64 "}\n", of->count);
}

static void end_bucket(export_job *job)
{
    bucket *self = job->state;
    for (uint32_t i = 0; i < self->summaries.count; i++)
        if (self->summaries.items[i].count > 0)
            put_row(job, i, &self->summaries.items[i]);
    self->summaries.count = 0;
}

static void take(export_job *job, const sample *item)
{
    bucket *self = job->state;
    if (self->summaries.count == 0 || item->time_us - self->start_us >= job->bucket_us) {
        end_bucket(job);
        self->start_us = time_floor(item->time_us, job->bucket_us);
    }
    const selected_signal *signal = job_signal(job, item);
    while (self->summaries.count <= signal->identity)
        array_push(&self->summaries, (summary){0});
    summary *of = &self->summaries.items[signal->identity];
    double value = sample_value(signal->def, item);
    if (of->count == 0 || value < of->lowest_value) {
        of->lowest_value = value;
        of->lowest = *item;
    }
    if (of->count == 0 || value > of->highest_value) {
        of->highest_value = value;
        of->highest = *item;
    }
    of->sum += value;
    of->count++;
}

static void start_csv(export_job *job)
{
    put_text(job->out, "time,signal,min,mean,max,count\n");
}

static void start_jsonl(export_job *job)
{
    ((bucket *)job->state)->as_json = true;
}

static void release(void *state)
{
    free(((bucket *)state)->summaries.items);
}

#define BUCKET_FORMAT(type, start_function)                                                        \
    {                                                                                              \
        .content_type = (type), .qualities = QUALITY_BIT(QUALITY_MEASURED),                        \
        .state_size = sizeof(bucket), .start = (start_function), .take = take,                     \
        .finish = end_bucket, .release = release,                                                  \
    }

const export_format EXPORT_BUCKETS_CSV = BUCKET_FORMAT(CSV_TYPE, start_csv);
const export_format EXPORT_BUCKETS_JSONL = BUCKET_FORMAT(JSONL_TYPE, start_jsonl);
