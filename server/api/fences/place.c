#include "server/api/fences/place.h"

#include "common/config/quantity.h"

#include <math.h>

static bool request_degrees(request *call, const char *name, double limit, double *degrees)
{
    const char *text = request_query(call, name);
    return (text && parse_number(text, degrees, &(error){0}) && fabs(*degrees) <= limit) ||
           reply_error(call, HTTP_BAD_REQUEST, "%s: expected degrees from -%g to %g, got \"%s\"",
                       name, limit, limit, text ? text : "");
}

bool request_place(request *call, geo_place *place)
{
    return request_degrees(call, "lat", 90, &place->latitude) &&
           request_degrees(call, "lon", 180, &place->longitude);
}
