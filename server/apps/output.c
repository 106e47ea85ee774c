#include "server/apps/output.h"

#include "common/record/message.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

enum { MOST_FIELDS = APP_MAX_FIELDS + 2, NUMBER_SIZE = 32 };

#define LARGEST_NUMBER 1e15

typedef struct {
    Wire__Event message;
    Wire__Event__Field fields[MOST_FIELDS], *pointers[MOST_FIELDS];
    char numbers[MOST_FIELDS][NUMBER_SIZE];
} draft;

void outputs_clear(output_list *self)
{
    for (size_t i = 0; i < self->count; i++)
        buffer_free(&self->items[i].body);
    free(self->items);
    *self = (output_list){0};
}

static void add_field(draft *self, const app_field *field)
{
    if (field->text ? !*field->text : !(fabs(field->number) < LARGEST_NUMBER))
        return;
    size_t index = self->message.n_fields++;
    char *number = self->numbers[index];
    if (!field->text) {
        snprintf(number, NUMBER_SIZE, "%.*f", field->decimals, field->number);
        number += *number == '-' && strspn(number + 1, "0.") == strlen(number + 1);
    }
    wire__event__field__init(self->pointers[index] = &self->fields[index]);
    self->fields[index].name = (char *)field->name;
    self->fields[index].value = field->text ? (char *)field->text : number;
}

void output_encode(const app_result *result, buffer *body)
{
    draft next = {WIRE__EVENT__INIT};
    next.message.type = (char *)result->type;
    next.message.fields = next.pointers;
    bool has_driver = false;
    for (size_t i = 0; result->fields && i < APP_MAX_FIELDS && result->fields[i].name; i++) {
        has_driver |= strcmp(result->fields[i].name, "driver") == 0;
        add_field(&next, &result->fields[i]);
    }
    if (!has_driver && result->driver)
        add_field(&next, &FIELD_TEXT("driver", result->driver));
    if (result->lapses_us)
        add_field(&next, &FIELD_TEXT("under_way", "true"));
    message_append(&next.message.base, body);
}

vehicle_event event_of_message(const Wire__Event *message, int64_t time_us)
{
    vehicle_event event = {time_us, message->type};
    for (size_t i = 0; i < MIN(message->n_fields, EVENT_MAX_FIELDS); i++)
        event.fields[i] = (event_field){message->fields[i]->name, message->fields[i]->value};
    return event;
}
