/* Pins a format's bytes, which must be the same on every architecture and in every release. */
#pragma once

#include "common/base/hash.h"
#include "tests/support/unit.h"

static inline void assert_golden(bytes coded, const char *expected_hash)
{
    char text[HASH_TEXT_SIZE];
    content_hash hash = hash_bytes(coded);
    hex_format(hash_view(&hash), text);
    assert_string_equal(text, expected_hash);
}
