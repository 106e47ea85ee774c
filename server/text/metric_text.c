#include "server/text/metric_text.h"

#include <math.h>

void metrics_put_heading(buffer *out, const char *name, const char *type, const char *help)
{
    buffer_printf(out, "# HELP caravan_%s %s.\n# TYPE caravan_%s %s\n", name, help, name, type);
}

void metrics_put(buffer *out, const char *name, const char *type, const char *help, double value)
{
    metrics_put_heading(out, name, type, help);
    buffer_printf(out, isinf(value) ? "caravan_%s +Inf\n" : "caravan_%s %.16g\n", name, value);
}
