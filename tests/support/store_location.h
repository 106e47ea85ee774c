#pragma once

/* Where a test keeps its stores: `folder`, or a new database if CARAVAN_TEST_POSTGRES names a
 * server, as postgresql://USER@HOST:PORT. The caller frees it. */
char *store_location(const char *folder);
/* The same for the scratch folder. Valid until the next call. */
const char *scratch_location(void);
