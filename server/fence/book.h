/* Keeps the fences of the register on a shelf, for the applications and the API. Safe from any
 * thread. Changes go to the register through the query book, since queries name fences too.
 */
#pragma once

#include "server/apps/fences/fence_set.h"
#include "server/store/registry.h"

typedef struct fence_book fence_book;

/* Borrows the register. */
fence_book *fence_book_open(registry *source, error *err);
/* Takes NULL. */
void fence_book_close(fence_book *self);

/* Its sets are in order of name. */
fence_shelf *fence_book_shelf(const fence_book *self);

/* Puts what the register now holds in force. Reads only the fences that have changed. */
bool fence_book_reload(fence_book *self, error *err);
