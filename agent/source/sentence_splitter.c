#include "agent/source/sentence_splitter.h"

enum { SHORTEST_SENTENCE = sizeof "$PUBX," - 1 };

bool sentence_splitter_take(sentence_splitter *self, char byte)
{
    if (byte == '\r' || byte == '\n') {
        bool complete = self->length >= SHORTEST_SENTENCE;
        self->text[self->length] = '\0';
        self->length = 0;
        return complete;
    }
    bool printable = byte >= ' ' && byte <= '~';
    if (byte == '$' || !printable)
        self->length = 0;
    if (byte == '$' || (self->length > 0 && self->length < SENTENCE_SIZE - 1))
        self->text[self->length++] = byte;
    return false;
}
