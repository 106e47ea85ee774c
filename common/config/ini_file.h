/* Reads INI text, and says where it is wrong:
 *
 *     agent.conf:14: [can can0] bitrate: expected bits per second such as 500000, got "500 kbaud"
 */
#pragma once

#include "common/base/error.h"

#include <stddef.h>

enum { INI_MAX_FILE_SIZE = 1 << 20, INI_MAX_LINE_LENGTH = 1000 };

typedef struct {
    const char *file; /* for paths that are relative to it */
    int line;
    const char *argument; /* "can0" in [can can0]; else "" */
    const char *value;
} ini_entry;

typedef struct {
    const char *name;
    /* `target` is what the section's `open` gave. The error need not say where. */
    bool (*set)(void *target, const ini_entry *entry, error *err);
} ini_key;

typedef struct {
    const char *name;
    const char *argument; /* what the header must also name, such as "INTERFACE"; or NULL */
    /* Gives the keys' target, or NULL with an error. Without it, the target is the context. */
    void *(*open)(void *context, const ini_entry *header, error *err);
    const ini_key *keys; /* ends with an empty row */
} ini_section;

/* `sections` ends with an empty row. Section and key names may be in any letter case; an unknown
 * one is an error that suggests the nearest. */
bool ini_read_text(const char *file, const char *text, const ini_section *sections, void *context,
                   error *err);
bool ini_read_file(const char *path, const ini_section *sections, void *context, error *err);
