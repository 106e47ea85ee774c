/* Codes yes-or-no answers, each predicted from several contexts at once.
 *
 * Every context has a slot in one hash table, which remembers the answers given in it. A logistic
 * mixer learns how far to trust each. Integers only. docs/codecs.md has the arithmetic.
 */
#pragma once

#include "common/codec/range_coder.h"

enum {
    QUESTION_CONTEXTS = 6,
    QUESTION_HINTS = 3,
    MAX_STRETCH = 2047, /* a stretch is the natural logarithm of the odds, in 256ths */
    MAX_VARIANTS = 32,
    MIXER_MAX_SIZE = 2304 * 1024,
};

/* Each has its own weights, and its own meaning for each context. */
typedef enum {
    TOPIC_STREAM,
    TOPIC_TIME,
    TOPIC_GUESS,
    TOPIC_BYTE,
    TOPIC_TEXT,
    TOPIC_COUNT,
} mixer_topic;

typedef struct {
    mixer_topic topic;
    unsigned variant; /* chooses weights within the topic */
    uint32_t subject; /* a hash that chooses more weights, which are added to those */
    uint32_t contexts[QUESTION_CONTEXTS]; /* any numbers */
    int16_t hints[QUESTION_HINTS];        /* the caller's own predictions, as stretches */
} question;

#define GOLDEN_RATIO UINT32_C(0x9E3779B1) /* a factor that spreads numbers over the top bits */

/* Hashes numbers into a context. */
static inline uint32_t join(uint32_t a, uint32_t b)
{
    uint32_t product = (a + 0x7F4A7C15) * 0x2C1B3C6D;
    return (product ^ product >> 15) + b;
}

static inline uint32_t join3(uint32_t a, uint32_t b, uint32_t c)
{
    return join(join(a, b), c);
}

typedef struct mixer mixer;

/* Takes MIXER_MAX_SIZE at most. `free` ends it. */
mixer *mixer_new(void);

/* Like all code_ calls, each takes the value to write, and gives the value written or read. */
bool code_answer(range_coder *coder, mixer *self, const question *asked, bool answer);
/* For what is rare or dull, and has one context. A field has up to 32 bits. */
bool code_flag(range_coder *coder, mixer *self, uint32_t context, bool flag);
uint32_t code_field(range_coder *coder, mixer *self, uint32_t context, unsigned bits,
                    uint32_t field);
