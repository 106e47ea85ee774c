/* What goes before and after each change to queries or fences. A false has been answered. */
#pragma once

#include "server/api/request.h"

/* Lets the old queries finish with all that has been received, so that none of it meets the new
 * ones, not even after a crash. */
bool query_change_begin(request *call);
/* Tells the vehicles, if the change was made. */
bool query_change_end(request *call, registry_result result, const error *err);
