/* A request's parameters, as browsers and phone apps encode them. */
#include "server/api/request_state.h"

#include <string.h>

static enum MHD_Result add_parameter(void *form, enum MHD_ValueKind kind, const char *name,
                                     const char *value)
{
    (void)kind;
    json_object_set_new(form, name, json_string(value ? value : ""));
    return json_object_size(form) <= FORM_MAX_PARAMETERS ? MHD_YES : MHD_NO;
}

static char *unescaped(char *text)
{
    for (char *plus = text; (plus = strchr(plus, '+'));)
        *plus = ' ';
    MHD_http_unescape(text);
    return text;
}

json_t *request_form(const request *self, bool with_body)
{
    json_t *form = json_object();
    MHD_get_connection_values(self->connection, MHD_GET_ARGUMENT_KIND, add_parameter, form);
    char *copy = text_copy(with_body ? buffer_text(&self->body) : ""), *rest = copy;
    for (char *value; (value = strsep(&rest, "&\r\n"));) {
        char *name = strsep(&value, "=");
        if (value &&
            add_parameter(form, MHD_POSTDATA_KIND, unescaped(name), unescaped(value)) == MHD_NO)
            break;
    }
    free(copy);
    return form;
}
