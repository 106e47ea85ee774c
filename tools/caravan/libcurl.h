/* libcurl, loaded on first use. Starting it and the thirty libraries beneath it takes longer than
 * decoding a short log, and commands that work on files have no use for it. */
#pragma once

#include <curl/curl.h>

/* clang-format off */
#define LIBCURL_FUNCTIONS(ROW) \
    ROW(easy_cleanup) ROW(easy_escape) ROW(easy_getinfo) ROW(easy_init) ROW(easy_perform) \
    ROW(easy_reset) ROW(easy_setopt) ROW(easy_strerror) ROW(free) ROW(slist_append) \
    ROW(slist_free_all) ROW(url) ROW(url_cleanup) ROW(url_get) ROW(url_set)
/* clang-format on */

#define LIBCURL_MEMBER(name) __typeof__(curl_##name) *name;

typedef struct {
    LIBCURL_FUNCTIONS(LIBCURL_MEMBER)
} libcurl_functions;

/* Safe from any thread. Ends the program, saying why, where the library is not installed. */
const libcurl_functions *libcurl(void);
