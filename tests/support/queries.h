/* Queries for tests. */
#pragma once

#include "common/query/query.h"

/* Called "q", with values that last 10 s, and no cooldown. Borrows the text. */
Wire__Query test_definition(const char *expression_text);
/* Asserts that it is valid. */
query *test_query(const Wire__Query *definition);
