/* Data quality, in history. Times that are called minutes count from 1970. Keys are hashes. A `get`
 * replaces what its buffer holds, and a `put` of no bytes deletes.
 */
#pragma once

#include "server/store/history.h"

enum { QUALITY_TEXT_SIZE = 104 };

/* What keys stand for: a signal and its name, or a cohort with its model and version. */

typedef enum { LABEL_SIGNAL, LABEL_COHORT } label_kind; /* on disk */

typedef struct {
    uint64_t key;
    char *name, *version;
} quality_label;

typedef ARRAY(quality_label) label_list;

void history_put_label(history *self, label_kind kind, uint64_t key, const char *name,
                       const char *version);
/* Appends them all, by key. */
void history_list_labels(history *self, label_kind kind, label_list *labels);
/* NULL if the list has none. */
const quality_label *label_find(const label_list *labels, uint64_t key);
void label_list_free(label_list *labels);

/* Takes a sheet or a roll-up. False stops the reading. */
typedef bool quality_reader(void *context, uint32_t vehicle, int32_t minute, bytes content);

/* Sheets: a vehicle's windows in the hour that starts at `minute`. */

void history_put_sheet(history *self, uint32_t vehicle, int32_t minute, int64_t received_us,
                       bytes content);
void history_get_sheet(history *self, uint32_t vehicle, int32_t minute, buffer *content);
/* The start of its first sheet from `minute` on; INT32_MAX for none. Vehicle 0 is any. */
int32_t history_next_sheet(history *self, uint32_t vehicle, int32_t minute);
/* Every vehicle's for that hour. */
void history_read_sheets(history *self, int32_t minute, quality_reader *read, void *context);

/* Roll-ups: a cohort's sums over the `span` minutes that start at `minute`. */

typedef struct {
    uint64_t cohort;
    int32_t span, minute;
} rollup_name;

void history_put_rollup(history *self, const rollup_name *name, int64_t received_us, bytes content);
void history_get_rollup(history *self, const rollup_name *name, buffer *content);
/* From `first` on and before `end_minute`, newest first. */
void history_read_rollups(history *self, const rollup_name *first, int32_t end_minute,
                          quality_reader *read, void *context);

/* What a vehicle said that it ran, and when. */

typedef enum { VERSION_OF_AGENT, VERSION_OF_VEHICLE, VERSION_KINDS } version_kind; /* on disk */

typedef struct {
    version_kind kind;
    int64_t time_us;
    char version[QUALITY_TEXT_SIZE];
} version_report;

void history_put_version(history *self, uint32_t vehicle, const version_report *report,
                         int64_t received_us);
/* Fills in the last one of the report's kind that lies before `before_us`. */
bool history_get_version(history *self, uint32_t vehicle, int64_t before_us,
                         version_report *report);
/* The time of the first one of its kind after it; INT64_MAX for none. */
int64_t history_next_version(history *self, uint32_t vehicle, const version_report *report);

/* Alerts. The signal, the version and the first minute name one. */

typedef struct {
    const char *signal, *model, *version, *version_before;
    int32_t first_minute, last_minute;
    double invalid_share, usual_share;
} quality_alert;

void history_put_quality_alert(history *self, const quality_alert *alert, int64_t received_us);
/* Fills in the minutes and shares of one for that signal and version that touches the stretch. */
bool history_find_quality_alert(history *self, int32_t first_minute, int32_t last_minute,
                                quality_alert *alert);
void history_extend_quality_alert(history *self, const quality_alert *alert);
/* Those that touch the stretch, newest first. */
void history_read_quality_alerts(history *self, int32_t first_minute, int32_t last_minute,
                                 size_t limit,
                                 void (*take)(void *context, const quality_alert *alert),
                                 void *context);
