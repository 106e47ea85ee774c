/* The epoch of an import; see docs/import.md. */
#pragma once

#include <stdint.h>

/* The bits of an import's epoch that name its source, such as a log's content. The others name how
 * it was read: the catalog, the start time, and whatever else changes the records. */
#define IMPORT_SOURCE_MASK UINT64_C(0xFFFFFFFFFFF00000)
