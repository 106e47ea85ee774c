/* A thread that takes a turn, rests, and takes the next. */
#pragma once

#include "common/base/clock.h"
#include "common/base/error.h"

typedef struct ticker ticker;

/* A failure is logged when it begins, and when it is over. */
typedef bool ticker_turn(void *context, error *err);
/* Gives how long to rest after it, and logs its own failures. */
typedef int64_t ticker_paced_turn(void *context);

/* `name` is a literal of up to 15 bytes. Ends the process if there is no thread to be had. */
ticker *ticker_start(const char *name, int64_t rest_us, ticker_turn *turn, void *context);
/* The same, but it begins with a rest. */
ticker *ticker_start_later(const char *name, int64_t rest_us, ticker_turn *turn, void *context);
ticker *ticker_start_paced(const char *name, ticker_paced_turn *turn, void *context);
/* Waits for the turn under way. Takes NULL. */
void ticker_stop(ticker *self);

/* Cuts the rest short: the next one, if a turn is under way. */
void ticker_wake(ticker *self);
