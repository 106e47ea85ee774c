/* Shapes and places that are typed on the command line. Errors quote what came. */
#pragma once

#include "common/base/buffer.h"

#include <jansson.h>

/* Adds "52.52,13.405" to a path, as lat and lon. */
bool url_query_place(buffer *path, const char *text, error *err);
void url_query_number(buffer *path, const char *name, double value);

/* "250", "250m" or "1.5km" */
bool parse_length(const char *text, double *length_m, error *err);

/* GeoJSON, or NULL. */
json_t *shape_point(const char *place, error *err);
/* Cells of about `cell_m` that fill "WEST,SOUTH,EAST,NORTH", named NAME-ROW-COLUMN. */
json_t *shape_grid(const char *name, const char *box, double cell_m, error *err);
