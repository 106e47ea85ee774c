/* What counts as harsh, in m/s². The defaults are the same on the vehicle and on the server. */
#pragma once

typedef struct {
    double braking_mps2, acceleration_mps2, cornering_mps2; /* held for a second */
    double swing_mps2;                                      /* one way and then the other */
    double crash_mps2;                                      /* for an instant */
} harsh_limits;

#define HARSH_BRAKING_MPS2 3.5
#define HARSH_ACCELERATION_MPS2 3.0
#define HARSH_CORNERING_MPS2 4.0
#define HARSH_SWING_MPS2 1.6
#define CRASH_MPS2 25.0

#define HARSH_DEFAULTS                                                                             \
    {                                                                                              \
        HARSH_BRAKING_MPS2, HARSH_ACCELERATION_MPS2, HARSH_CORNERING_MPS2, HARSH_SWING_MPS2,       \
            CRASH_MPS2                                                                             \
    }
