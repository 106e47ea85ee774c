/* What the routes to a vehicle's history read from a request. A false has been answered. */
#pragma once

#include "server/api/request.h"
#include "server/stream/access.h"
#include "server/stream/archive/selection.h"

/* Copies of a parameter's values, since a streamed body outlives its handler. */
typedef ARRAY(char *) text_list;

enum { QUERY_MAX_VALUES = 1000 };

bool query_texts(request *call, const char *name, text_list *texts);
name_patterns patterns_of(const text_list *texts);
void text_list_free(text_list *self);

/* `choices` ends with NULL. Leaves `index` as it is where the parameter is absent. */
bool query_choice(request *call, const char *name, const char *const *choices, int *index);

/* Reads from and to. Without them, it is all of time. */
bool query_span(request *call, int64_t *from_us, int64_t *to_us);

/* Starts zeroed. */
typedef struct {
    vehicle_info vehicle;
    int64_t from_us, to_us; /* `to_us` is not included */
    bool as_iso;
    shelf *catalogs;
    history *store;
} history_query;

/* Reads {name}, from, to and time. Then waits until history has all that was acknowledged. */
bool history_query_open(history_query *self, request *call);
void history_query_close(history_query *self);
