/* Shapes and places that are typed on the command line. Errors quote what came. */
#pragma once

#include "common/base/error.h"
#include "common/geo/globe.h"

#include <jansson.h>

/* "52.52,13.405" */
bool parse_place(const char *text, geo_place *place, error *err);
/* "250", "250m" or "1.5km" */
bool parse_length(const char *text, double *length_m, error *err);

/* GeoJSON, or NULL. */
json_t *shape_point(const char *place, error *err);
/* Cells of about `cell_m` that fill "WEST,SOUTH,EAST,NORTH", named NAME-ROW-COLUMN. */
json_t *shape_grid(const char *name, const char *box, double cell_m, error *err);
