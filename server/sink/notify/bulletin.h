/* The server's open alerts about itself, as the monitor leaves them for notification rules. They do
 * not pass through the feed, since that may be what has stalled. Safe from any thread.
 */
#pragma once

#include <jansson.h>

typedef struct bulletin bulletin;

bulletin *bulletin_new(void);
void bulletin_free(bulletin *self);

/* Copies one node's array of objects with kind, text and since_us. */
void bulletin_replace(bulletin *self, const char *node, const json_t *alerts);
/* A copy of all nodes', as one array. */
json_t *bulletin_read(bulletin *self);
