/* Keeps secrets out of messages that quote what a user typed. Each overwrites them with stars. */
#pragma once

/* API tokens, sessions, and the passwords in URLs. The log does this to every line. */
void secrets_hide(char *text);

/* Whatever might be a vehicle's key. A hash looks the same, so this is only for text that has none.
 */
void secrets_hide_keys(char *text);
