#include "tools/caravan/libcurl.h"

#include "common/base/log.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdlib.h>

static libcurl_functions functions;

static void *required(void *found)
{
    if (!found) {
        log_error("cannot load libcurl (the package libcurl4): %s", dlerror());
        exit(EXIT_FAILED);
    }
    return found;
}

static void load(void)
{
    void *library = required(dlopen("libcurl.so.4", RTLD_LAZY));
#define FIND(name) functions.name = required(dlsym(library, "curl_" #name));
    LIBCURL_FUNCTIONS(FIND)
}

const libcurl_functions *libcurl(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return &functions;
}
