#include "common/base/secrets.h"

#include <string.h>

/* Half of the shortest key, since a message may have cut it. */
enum { SUSPECT_DIGITS = 16 };

static const char HEX[] = "0123456789abcdefABCDEF";

static void hide_tokens(char *text, const char *prefix)
{
    while ((text = strstr(text, prefix))) {
        text += strlen(prefix);
        size_t length = strspn(text, HEX);
        if (length >= SUSPECT_DIGITS)
            memset(text, '*', length);
    }
}

/* Up to the word's last @, as people leave an @ or a slash in a password unescaped. */
static void hide_passwords(char *text)
{
    while ((text = strstr(text, "://"))) {
        text += strlen("://");
        char *at = memrchr(text, '@', strcspn(text, " "));
        char *colon = at ? memchr(text, ':', (size_t)(at - text)) : NULL;
        char *from = colon ? colon + 1 : text;
        if (at)
            memset(from, '*', (size_t)(at - from));
    }
}

void secrets_hide(char *text)
{
    hide_tokens(text, "crv_");
    hide_tokens(text, "crs_");
    hide_passwords(text);
}

void secrets_hide_keys(char *text)
{
    while (*(text += strcspn(text, HEX))) {
        size_t length = strspn(text, HEX);
        if (length >= SUSPECT_DIGITS && strspn(text, "0123456789") < length)
            memset(text, '*', length);
        text += length;
    }
}
