/* One way to write samples. A new one is a file and a row in route_samples.c. */
#pragma once

#include "server/text/spelling.h"

/* What a format writes with, and to. */
typedef struct {
    const char *vehicle;
    bool as_iso;
    int64_t bucket_us;
    const selection *signals;
    spelling_list spellings;
    void *state; /* the format's own, of `state_size` bytes that start zeroed */
    buffer *out;
} export_job;

#define QUALITY_BIT(quality) (1u << (quality))

/* All functions but `take` may be NULL. */
typedef struct {
    const char *content_type;
    unsigned qualities;  /* that it is given; a format that cannot mark any takes measured */
    name_patterns needs; /* where it reads certain signals only */
    size_t state_size;
    /* Sees every sample once before `start`. */
    void (*survey)(export_job *job, const sample *item);
    void (*start)(export_job *job);
    void (*take)(export_job *job, const sample *item);
    void (*finish)(export_job *job);
    void (*release)(void *state);
} export_format;

extern const export_format EXPORT_CSV, EXPORT_JSONL, EXPORT_WIDE, EXPORT_GPX, EXPORT_GEOJSON,
    EXPORT_BUCKETS_CSV, EXPORT_BUCKETS_JSONL;

#define CSV_TYPE "text/csv; charset=utf-8"
#define JSONL_TYPE "application/jsonl"

static inline const selected_signal *job_signal(const export_job *job, const sample *item)
{
    return &job->signals->signals.items[item->signal];
}
