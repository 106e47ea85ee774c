/* The folder that holds all that a server stores. */
#pragma once

#include "server/store/registry.h"

/* Creates it if need be, and keeps other servers out of it until this process ends. */
bool data_folder_claim(const char *folder, error *err);

/* Where FOLDER/admin.token is missing, issues the token "admin" anew and writes it there. */
bool data_folder_provide_token(const char *folder, registry *tokens, error *err);
