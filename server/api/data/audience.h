/* Which vehicles a subscriber follows, and what they are called now. */
#pragma once

#include "server/api/data/query.h"

typedef struct {
    registry *registry;
    vehicle_list vehicles; /* with none of these and no group, all are followed */
    text_list groups;
    const token_info *token; /* whose limits hold too; may be NULL */

    uint64_t revision;
    ARRAY(buffer) names; /* by vehicle: JSON, or one NUL where it is not followed */
} audience;

/* Reads the parameters vehicle and group into a zeroed `self`. A false has been answered. */
bool audience_read(audience *self, request *call);
void audience_free(audience *self);

/* Notices renames and changes of group. */
void audience_refresh(audience *self);
/* The name as JSON, empty for a vehicle that is not followed. NULL if the register failed. */
const char *audience_name(audience *self, uint32_t vehicle, error *err);
