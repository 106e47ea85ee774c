/* A query as the API spells it. */
#pragma once

#include "server/api/request.h"
#include "server/query/book.h"

json_t *query_to_json(registry *fleet, const Saved__Query *saved);

/* A query whose texts are borrowed from the JSON that it was read from. It points into itself. */
typedef struct {
    Saved__Query saved;
    Wire__Query definition;
    Wire__QueryCapture capture;
    ARRAY(char *) groups, signals;
    ARRAY(uint32_t) vehicles;
} query_draft;

/* Starts a zeroed draft. A false has been answered. Free the draft either way. */
bool query_draft_read(query_draft *self, request *call, json_t *object);
void query_draft_free(query_draft *self);

/* The query called `name`; else answers 404. */
const listed_query *request_listed_query(request *call, const query_edition *edition,
                                         const char *name);
