#include "tools/caravan/fence/shapes.h"

#include "common/base/memory.h"
#include "common/geo/globe.h"
#include "common/signal/text.h"
#include "tools/caravan/client.h"

#include <math.h>
#include <string.h>
#include <strings.h>

enum { GRID_MAX_CELLS = 1000 };

static bool parse_numbers(const char *text, double *numbers, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        char *end = NULL;
        numbers[i] = strtod(text, &end);
        if (end == text || !isfinite(numbers[i]))
            return false;
        text = end + strspn(end, " ");
        text += i + 1 < count && *text == ',';
    }
    return !*text;
}

static bool parse_place(const char *text, geo_place *place, error *err)
{
    double degrees[2];
    if (!parse_numbers(text, degrees, 2) || fabs(degrees[0]) > 90 || fabs(degrees[1]) > 180)
        return error_set(err, "expected latitude,longitude such as 52.52,13.405, got \"%s\"", text);
    *place = (geo_place){degrees[0], degrees[1]};
    return true;
}

void url_query_number(buffer *path, const char *name, double value)
{
    char text[NUMBER_TEXT_SIZE];
    format_number(value, text);
    url_query(path, name, text);
}

bool url_query_place(buffer *path, const char *text, error *err)
{
    geo_place place;
    if (!parse_place(text, &place, err))
        return false;
    url_query_number(path, "lat", place.latitude);
    url_query_number(path, "lon", place.longitude);
    return true;
}

bool parse_length(const char *text, double *length_m, error *err)
{
    char *unit = NULL;
    *length_m = strtod(text, &unit);
    bool has_number = unit != text && isfinite(*length_m) && *length_m >= 0;
    unit += strspn(unit, " ");
    bool is_km = strcasecmp(unit, "km") == 0;
    *length_m *= is_km ? 1000 : 1;
    return (has_number && (is_km || !*unit || strcasecmp(unit, "m") == 0)) ||
           error_set(err, "expected a length such as 250m or 1.5km, got \"%s\"", text);
}

json_t *shape_point(const char *place, error *err)
{
    geo_place at;
    return parse_place(place, &at, err)
               ? json_pack("{ss s[ff]}", "type", "Point", "coordinates", at.longitude, at.latitude)
               : NULL;
}

static json_t *cell_feature(json_t *name, geo_place low, geo_place high)
{
    return json_pack("{ss s{so?} s{ss s[[[ff][ff][ff][ff]]]}}", "type", "Feature", "properties",
                     "name", name, "geometry", "type", "Polygon", "coordinates", low.longitude,
                     low.latitude, high.longitude, low.latitude, high.longitude, high.latitude,
                     low.longitude, high.latitude);
}

json_t *shape_grid(const char *name, const char *box, double cell_m, error *err)
{
    double edges[4];
    if (!parse_numbers(box, edges, 4) || MAX(fabs(edges[0]), fabs(edges[2])) > 180 ||
        edges[1] < -90 || edges[1] >= edges[3] || edges[3] > 90 || edges[0] == edges[2]) {
        error_format(err, "expected west,south,east,north such as 13.3,52.4,13.5,52.6, got \"%s\"",
                     box);
        return NULL;
    }
    double west = edges[0], south = edges[1], width = fmod(edges[2] - west + 360, 360),
           height = edges[3] - south;
    degree_lengths degree = globe_degree_lengths(south + height / 2);
    double columns = fmax(round(width * degree.east_m / cell_m), 1);
    double rows = fmax(round(height * degree.north_m / cell_m), 1);
    if (!(columns * rows <= GRID_MAX_CELLS)) {
        error_format(err, "that makes %.0f cells, and the limit is %d; choose a larger --cell",
                     columns * rows, GRID_MAX_CELLS);
        return NULL;
    }
    json_t *cells = json_array();
    for (int row = 0; row < rows; row++)
        for (int column = 0; column < columns; column++)
            json_array_append_new(
                cells, cell_feature(json_sprintf("%s-%02d-%02d", name, row + 1, column + 1),
                                    (geo_place){south + height * row / rows,
                                                west + width * column / columns},
                                    (geo_place){south + height * (row + 1) / rows,
                                                west + width * (column + 1) / columns}));
    return json_pack("{ss so}", "type", "FeatureCollection", "features", cells);
}
