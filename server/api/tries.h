/* Limits how fast tokens can be guessed.
 *
 * An address that has shown TRIES_LIMIT different wrong tokens within TRIES_WINDOW_S of the first
 * must wait for that time to end. A stale token that is repeated counts once. Tokens that have
 * worked before pass all the same, so that one client cannot lock out the others behind its proxy.
 * Memory is fixed. Any thread may call; it does no I/O and reads no clock.
 */
#pragma once

#include "common/base/buffer.h"

enum { TRIES_LIMIT = 10, TRIES_WINDOW_S = 300 };

typedef struct tries tries;

tries *tries_new(void);
void tries_free(tries *self);

/* How long until `secret` may be tried from `address`; 0 for now. */
int64_t tries_wait_us(tries *self, bytes address, const char *secret, int64_t now_us);

void tries_note_right(tries *self, const char *secret);
void tries_note_wrong(tries *self, bytes address, const char *secret, int64_t now_us);
