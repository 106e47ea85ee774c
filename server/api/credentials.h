/* Finds out whose a request is: by its bearer token, or by the console's cookie, which holds one.
 *
 * A browser adds the cookie by itself, whichever page asks. So it counts only where the browser
 * does not say that another origin asked, and for a change only with a header that another origin
 * cannot send, since the server allows no cross-origin requests.
 *
 * A function that gives false has answered with an error.
 */
#pragma once

#include "server/api/request.h"

#define CONSOLE_COOKIE "caravan_token"

/* Sets the request's token from its Authorization header or its cookie. */
bool credentials_read(request *call);
/* The same from `secret`, within the limit on failed tries. */
bool credentials_check(request *call, const char *secret);
/* Whether the console's own page made the request. */
bool credentials_from_own_page(request *call);
