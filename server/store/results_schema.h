/* The tables behind results.h, which are part of history's schema. */
#pragma once

/* An output without a type is an event, whose body is in `events`. A retracted one has no body. */
#define RESULTS_SCHEMA                                                                             \
    "CREATE TABLE outputs(vehicle INTEGER, id INTEGER, made_us INTEGER, type TEXT,"                \
    "  start_us INTEGER, end_us INTEGER, lapses_us INTEGER, driver TEXT, changes INTEGER,"         \
    "  received_us INTEGER, body BLOB, UNIQUE(vehicle, id));"                                      \
    "CREATE INDEX outputs_by_making ON outputs(vehicle, made_us) WHERE made_us IS NOT NULL;"       \
    "CREATE INDEX outputs_by_start ON outputs(vehicle, type, start_us) WHERE type IS NOT NULL;"    \
    "CREATE INDEX orders_by_start ON outputs(start_us) WHERE type = 'order';"                      \
    "CREATE INDEX outputs_by_receipt ON outputs(received_us);"                                     \
    "CREATE TABLE totals(vehicle INTEGER, bucket_us INTEGER, driver TEXT, slice_us INTEGER,"       \
    "  sums BLOB NOT NULL, PRIMARY KEY(vehicle, bucket_us, driver, slice_us)) WITHOUT ROWID;"      \
    "CREATE INDEX totals_by_slice ON totals(vehicle, slice_us);"                                   \
    "CREATE TABLE slices(vehicle INTEGER, slice_us INTEGER, received_us INTEGER, state BLOB,"      \
    "  UNIQUE(vehicle, slice_us));"                                                                \
    "CREATE INDEX slices_by_receipt ON slices(received_us) WHERE state IS NOT NULL;"               \
    "CREATE INDEX slices_frozen ON slices(vehicle, slice_us) WHERE state IS NULL;"                 \
    "CREATE INDEX slices_frozen_by_receipt ON slices(received_us) WHERE state IS NULL;"            \
    "CREATE TABLE vehicles_behind(vehicle INTEGER PRIMARY KEY);"
