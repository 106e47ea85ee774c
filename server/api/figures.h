/* Figures that the server worked out, as JSON without the noise of their last digits. */
#pragma once

#include "server/api/request.h"
#include "server/text/json_values.h"

/* As reply_json with HTTP_OK, and with 12 digits at most. */
void reply_figures(request *call, json_t *body);
/* Appends the same text. */
void put_figures(buffer *out, const json_t *body);

/* Leaves `value` as it is where the parameter is absent. A false has been answered. */
bool query_figure(request *call, const char *name, double min, double max, double *value);
