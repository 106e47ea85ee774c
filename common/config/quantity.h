/* Values as people type them, in config files and flags.
 *
 * Units may be in any letter case, after a space or not. An error says what was expected and
 * quotes what came; the caller adds where.
 */
#pragma once

#include "common/base/error.h"

#include <stdint.h>

bool parse_number(const char *text, double *value, error *err);
bool parse_integer(const char *text, int64_t min, int64_t max, int64_t *value, error *err);
/* on, off, yes, no, true, false, 1, 0 */
bool parse_switch(const char *text, bool *value, error *err);
/* 500ms, 2s, 5min, 1h, 7d */
bool parse_duration(const char *text, int64_t *duration_us, error *err);
/* 1Hz, 0.1Hz, or the time between samples, such as 10s */
bool parse_rate(const char *text, int64_t *period_us, error *err);
/* 256MB (powers of 1,000), 1GiB (of 1,024), or bytes */
bool parse_size(const char *text, int64_t *size, error *err);
/* One of `choices`, which ends with NULL. */
bool parse_choice(const char *text, const char *const *choices, int *index, error *err);

typedef struct {
    char host[256];
    uint16_t port;
} endpoint;

/* HOST, HOST:PORT, [IPV6]:PORT or a bare IPv6 address, after an optional `scheme` ("coaps://"). */
bool parse_endpoint(const char *text, const char *scheme, uint16_t default_port, endpoint *value,
                    error *err);
