/* Checks an expression while it is being typed, when a wrong one is no failure. */
#include "server/api/queries/query_json.h"
#include "server/api/routes.h"
#include "server/text/json_values.h"

#include <stdlib.h>
#include <string.h>

void route_check_expression(request *call)
{
    const char *text = request_query(call, "text");
    Wire__Query definition = WIRE__QUERY__INIT;
    definition.name = "check";
    definition.expression = (char *)(text ? text : "");
    definition.max_age_us = QUERY_DEFAULT_MAX_AGE_US;
    definition.cooldown_us = QUERY_DEFAULT_COOLDOWN_US;
    query *made = NULL;
    error err = {""};
    registry_result result =
        query_compile(request_services(call)->registry, &definition, &made, &err);
    query_free(made);
    if (result == REGISTRY_FAILED) {
        reply_unless_ok(call, result, &err);
        return;
    }
    static const char MARK[] = "column ";
    const char *place = result == REGISTRY_OK ? NULL : strstr(err.text, MARK);
    reply_json(
        call, HTTP_OK,
        json_pack("{so so}", "error",
                  result == REGISTRY_OK ? json_null() : json_text(place ? place : err.text),
                  "column",
                  place ? json_count(strtoul(place + strlen(MARK), NULL, 10)) : json_null()));
}
