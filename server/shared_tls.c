/* libnats reads a connection in one thread while others write to it. When the peer dies, the read
 * sends an alert from the buffer that a write is using. The two functions below take the place of
 * OpenSSL's for every library in the process, and let one thread at a time into a connection. Its
 * socket does not block, since we set a write deadline, so none stays for long.
 */
#include "server/shared_tls.h"

#include "common/base/memory.h"

#include <dlfcn.h>
#include <openssl/ssl.h>
#include <pthread.h>

static int lock_index;
static __typeof__(SSL_read) *openssl_read;
static __typeof__(SSL_write) *openssl_write;

static void add_lock(void *connection, void *old, CRYPTO_EX_DATA *extras, int index, long number,
                     void *context)
{
    (void)connection, (void)old, (void)number, (void)context;
    pthread_mutex_t *lock = memory_new(1, sizeof(pthread_mutex_t));
    pthread_mutex_init(lock, NULL);
    if (!CRYPTO_set_ex_data(extras, index, lock))
        abort();
}

static void free_lock(void *connection, void *lock, CRYPTO_EX_DATA *extras, int index, long number,
                      void *context)
{
    (void)connection, (void)extras, (void)index, (void)number, (void)context;
    free(lock);
}

void shared_tls_prepare(void)
{
    /* libnats's threads outlive `main`, so OpenSSL must not free its state at exit. */
    OPENSSL_init_ssl(OPENSSL_INIT_NO_ATEXIT, NULL);
    lock_index = SSL_get_ex_new_index(0, NULL, add_lock, NULL, free_lock);
    openssl_read = (__typeof__(openssl_read))dlsym(RTLD_NEXT, "SSL_read");
    openssl_write = (__typeof__(openssl_write))dlsym(RTLD_NEXT, "SSL_write");
}

int SSL_read(SSL *ssl, void *buf, int num)
{
    pthread_mutex_t *lock = SSL_get_ex_data(ssl, lock_index);
    pthread_mutex_lock(lock);
    int result = openssl_read(ssl, buf, num);
    pthread_mutex_unlock(lock);
    return result;
}

int SSL_write(SSL *ssl, const void *buf, int num)
{
    pthread_mutex_t *lock = SSL_get_ex_data(ssl, lock_index);
    pthread_mutex_lock(lock);
    int result = openssl_write(ssl, buf, num);
    pthread_mutex_unlock(lock);
    return result;
}
