/* The static agent is linked with these in place of SQLite's full-text search, R-trees and loadable
 * extensions. The spool uses none of them, and they would take a tenth of the binary.
 */
#include <sqlite3.h>
#include <stddef.h>

/* The linker's --wrap dictates the names. */
int skip_fts3(sqlite3 *db) __asm__("__wrap_sqlite3Fts3Init") __attribute__((alias("skip_module")));
int skip_fts5(sqlite3 *db) __asm__("__wrap_sqlite3Fts5Init") __attribute__((alias("skip_module")));
int skip_rtree(sqlite3 *db) __asm__("__wrap_sqlite3RtreeInit")
    __attribute__((alias("skip_module")));
void *load_nothing(const char *path, int flags) __asm__("__wrap_dlopen");

__attribute__((used)) static int skip_module(sqlite3 *db)
{
    (void)db;
    return SQLITE_OK;
}

void *load_nothing(const char *path, int flags)
{
    (void)path, (void)flags;
    return NULL;
}
