#include "server/data_folder.h"

#include "common/backup/restoration.h"
#include "common/base/file.h"
#include "common/base/log.h"
#include "common/sql/settle.h"
#include "server/store/registry/tokens.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

/* A server that was just killed holds the lock until its last write returns. */
enum { LOCK_TRIES = 20, LOCK_RETRY_US = 50000 };

static bool take_lock(int descriptor, const char *folder, error *err)
{
    for (int i = 0; i < LOCK_TRIES; i++) {
        if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
            return true;
        if (errno != EWOULDBLOCK)
            return error_errno(err, "cannot lock %s", folder);
        clock_sleep_us(LOCK_RETRY_US);
    }
    return error_set(err, "%s is in use by another caravan-server", folder);
}

static int is_database(const struct dirent *entry)
{
    return fnmatch("*.db", entry->d_name, 0) == 0;
}

static bool settle_databases(const char *folder, error *err)
{
    struct dirent **found = NULL;
    int count = scandir(folder, &found, is_database, alphasort);
    bool ok = count >= 0 || error_errno(err, "%s", folder);
    for (int i = 0; i < count; i++) {
        char *path = text_format("%s/%s", folder, found[i]->d_name);
        ok = ok && sql_settle(path, err);
        free(path);
        free(found[i]);
    }
    free(found);
    return ok;
}

bool data_folder_lock(const char *folder, error *err)
{
    char *path = text_format("%s/lock", folder);
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600); /* open to the end */
    bool ok = descriptor >= 0 ? take_lock(descriptor, folder, err) : error_errno(err, "%s", path);
    free(path);
    return ok;
}

static bool holds(const char *folder, const char *name)
{
    char *path = text_format("%s/%s", folder, name);
    bool is_there = access(path, F_OK) == 0;
    free(path);
    return is_there;
}

bool data_folder_claim(const char *folder, error *err)
{
    if (holds(folder, MANIFEST_FILE))
        return error_set(err, "%s is a backup; \"caravan restore\" makes a data folder of it",
                         folder);
    return folder_create(folder, err) && data_folder_lock(folder, err) &&
           settle_databases(folder, err);
}

bool data_folder_note_cluster(const char *folder, bool is_in_cluster, error *err)
{
    if (is_in_cluster && holds(folder, "register.db"))
        return error_set(err,
                         "%s holds a single server's data. A node needs a folder of its own; "
                         "--move-to-cluster copies this one into the cluster",
                         folder);
    char *path = text_format("%s/" CLUSTER_FILE, folder);
    bool ok = is_in_cluster == (access(path, F_OK) == 0) ||
              (is_in_cluster ? file_replace(path, (bytes){0}, err)
                             : unlink(path) == 0 || error_errno(err, "%s", path));
    free(path);
    return ok;
}

/* The register comes first: a crash between the two leaves no file, so the next start repeats. */
static bool issue_admin_token(const char *path, const char *node, registry *tokens, error *err)
{
    token_secret secret;
    token_info admin = {"admin", "admin", ROLE_ADMIN, clock_utc_us()};
    if (*node)
        snprintf(admin.name, sizeof admin.name, "admin-%s", node);
    if (registry_create_token(tokens, &admin, TOKEN_MAY_REPLACE, &secret, err) != REGISTRY_OK)
        return false;
    char *line = text_format("%s\n", secret.text);
    bool ok = file_replace(path, bytes_of_text(line), err);
    free(line);
    if (ok)
        log_info("wrote an admin token to %s", path);
    return ok;
}

bool data_folder_provide_token(const char *folder, const char *node, registry *tokens, error *err)
{
    char *path = text_format("%s/admin.token", folder);
    token_list known = {0};
    bool ok = registry_list_tokens(tokens, &known, err) == REGISTRY_OK;
    if (ok && (!known.count || access(path, F_OK) != 0))
        ok = issue_admin_token(path, node, tokens, err);
    free(known.items);
    free(path);
    return ok;
}
