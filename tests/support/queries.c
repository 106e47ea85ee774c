#include "tests/support/queries.h"

#include "tests/support/unit.h"

Wire__Query test_definition(const char *expression_text)
{
    Wire__Query definition = WIRE__QUERY__INIT;
    definition.name = "q";
    definition.expression = (char *)expression_text;
    definition.max_age_us = 10 * SECOND_US;
    return definition;
}

query *test_query(const Wire__Query *definition)
{
    error err;
    query *made = query_new(definition, &err);
    if (!made)
        fail_msg("%s: %s", definition->expression, err.text);
    return made;
}
