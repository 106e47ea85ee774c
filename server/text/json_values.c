#include "server/text/json_values.h"

#include "common/base/clock.h"
#include "common/base/memory.h"

#include <math.h>

json_t *json_text(const char *text)
{
    json_t *value = json_string(text);
    if (value)
        return value;
    char *ascii = text_copy(text);
    for (char *at = ascii; *at; at++)
        if (*at & 0x80)
            *at = '?';
    value = json_string(ascii);
    free(ascii);
    return value;
}

json_t *json_time(int64_t time_us)
{
    return time_us ? json_integer(time_us / SECOND_US) : json_null();
}

json_t *json_count(uint64_t count)
{
    return json_integer((json_int_t)MIN(count, INT64_MAX));
}

json_t *json_figure(double value, int decimals)
{
    double scale = pow(10, decimals);
    return isfinite(value) ? json_real(round(value * scale) / scale + 0.0) : json_null();
}
