/* Finds out whose a request is: by its bearer token, or by the session in the console's cookie.
 *
 * A browser adds the cookie by itself, whichever page asks. So it counts only where the browser
 * does not say that another origin asked, and for a change only with a header that another origin
 * cannot send, since the server allows no cross-origin requests.
 *
 * A function that gives false has answered with an error.
 */
#pragma once

#include "server/api/request.h"

typedef struct {
    char text[32];
} cookie_name;

/* It holds the port, since browsers share cookies among all servers of a host. */
cookie_name credentials_cookie_name(request *call);
/* NULL without one. */
const char *credentials_cookie(request *call);
/* Sets the request's token from its Authorization header or its cookie. */
bool credentials_read(request *call);
/* The same from a token's `secret`, within the limit on failed tries. */
bool credentials_check(request *call, const char *secret);
/* Whether what the request came with is still valid. Never answers. */
bool credentials_hold(const request *call);
/* Whether the console's own page made the request. */
bool credentials_from_own_page(request *call);
