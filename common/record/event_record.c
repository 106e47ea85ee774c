#include "common/record/event_record.h"

#include "common/base/memory.h"
#include "common/record/message.h"

#include <string.h>

/* For the type, names and values together. A longer record would be refused for ever, and hold up
 * its lane. Names are the user's too: a query's event has those of its signals. */
enum { EVENT_TEXT_ROOM = 840, MAX_TYPE_LENGTH = 100, LONGEST_UNCUT_VALUE = 32 };

/* Never within a UTF-8 character. */
static size_t cut_length(const char *text, size_t room)
{
    size_t length = strnlen(text, room);
    while (length && ((unsigned char)text[length] & 0xC0) == 0x80)
        length--;
    return length;
}

void event_record_append(Wire__Record head, const vehicle_event *event, buffer *out)
{
    Wire__Event__Field fields[EVENT_MAX_FIELDS], *pointers[EVENT_MAX_FIELDS];
    char *type = text_copy_n(event->type, cut_length(event->type, MAX_TYPE_LENGTH));
    size_t count = 0, room = EVENT_TEXT_ROOM - strlen(type);
    for (; count < EVENT_MAX_FIELDS && event->fields[count].name; count++) {
        const event_field *field = &event->fields[count];
        /* A cut name or number would say something else, so only a long text is cut. */
        if (strlen(field->name) + strnlen(field->value, LONGEST_UNCUT_VALUE) > room)
            break;
        room -= strlen(field->name);
        size_t length = cut_length(field->value, room);
        room -= length;
        wire__event__field__init(pointers[count] = &fields[count]);
        fields[count].name = (char *)field->name;
        fields[count].value = text_copy_n(field->value, length);
    }
    Wire__Event body = WIRE__EVENT__INIT;
    body.type = type;
    body.fields = pointers;
    body.n_fields = count;
    head.body_case = WIRE__RECORD__BODY_EVENT;
    head.event = &body;
    message_append(&head.base, out);
    while (count)
        free(fields[--count].value);
    free(type);
}
