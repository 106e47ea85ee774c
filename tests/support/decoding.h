/* A decoder that takes lines of text, and gives what it made of them as text. */
#pragma once

#include "common/decode/decoder.h"

/* Replaces the one before. `dbc` is a file's content, or NULL. */
decoder *decoding_start(decoder_options options, const char *dbc);

/* Takes frames ("7E8#0341", or a whole candump line) and NMEA sentences, cut at "\n" and 10 ms
 * apart unless they say otherwise. Gives "name=value", with "@sender" in hex where there is one, or
 * "type(value,...)" for each event, with spaces between. Valid until the next call. */
const char *decoding_feed(const char *lines);

#define assert_decodes(lines, wanted) assert_string_equal(decoding_feed(lines), wanted)
