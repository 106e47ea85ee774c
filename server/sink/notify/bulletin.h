/* The server's open alerts about itself, as the monitor leaves them for notification rules. They do
 * not pass through the feed, since that may be what has stalled. Safe from any thread.
 */
#pragma once

#include <jansson.h>

typedef struct bulletin bulletin;

bulletin *bulletin_new(void);
void bulletin_free(bulletin *self);

/* Takes an array of objects with kind, text and since_us. */
void bulletin_replace(bulletin *self, json_t *alerts);
/* A copy of that; NULL before the first. */
json_t *bulletin_read(bulletin *self);
