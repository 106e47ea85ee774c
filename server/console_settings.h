/* The console's settings: the section [console] of server.conf. */
#pragma once

#include "common/base/error.h"

enum { TILE_TEXT_SIZE = 512 };

/* Empty where not set. */
typedef struct {
    char tile_url[TILE_TEXT_SIZE]; /* with {z}, {x} and {y} */
    char tile_credit[TILE_TEXT_SIZE];
    char tile_origin[TILE_TEXT_SIZE]; /* as a content security policy names it */
} console_settings;

bool console_set_tile_url(console_settings *self, const char *url, error *err);
bool console_set_tile_credit(console_settings *self, const char *credit, error *err);
