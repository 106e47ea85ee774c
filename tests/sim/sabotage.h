/* Breaks the product on purpose, from outside it, to show that each check can fail. */
#pragma once

#include "tests/sim/disk.h"

/* False for an unknown name. */
bool sabotage_choose(const char *name);
/* The reference run is never sabotaged. */
void sabotage_stop(void);

/* Whether this sync is to report success without being done. */
bool sabotage_puts_off_sync(disk_file *file);
/* The server's replies have gone out: does the sync that should have come before them. */
void sabotage_after_replies(void);
