#include "tests/fuzz/hosted_server.h"

int server_main(int argc, char **argv);
#define main server_main
#include "server/main.c" /* NOLINT(bugprone-suspicious-include): wired as the program is */
#undef main

#include "common/base/file.h"
#include "tests/fuzz/inputs.h"
#include "tests/support/unit.h"

#include <arpa/inet.h>
#include <assert.h>
#include <curl/curl.h>
#include <pthread.h>
#include <unistd.h>

static struct {
    char *folder, *address;
    pthread_t thread;
    CURL *client;
    struct curl_slist *headers;
} hosted;

static void *run_server(void *unused)
{
    char *arguments[] = {"caravan-server", "--data", hosted.folder, "--http",
                         hosted.address,   "--coap", "127.0.0.1:0", NULL};
    if (server_main(COUNT_OF(arguments) - 1, arguments) != EXIT_DONE)
        abort();
    return unused;
}

static char *free_address(void)
{
    struct sockaddr_in address = {AF_INET, 0, {htonl(INADDR_LOOPBACK)}};
    int probe = socket(AF_INET, SOCK_STREAM, 0);
    bool found = bind(probe, (struct sockaddr *)&address, sizeof address) == 0 &&
                 getsockname(probe, (struct sockaddr *)&address, &(socklen_t){sizeof address}) == 0;
    assert(found);
    close(probe);
    return text_format("127.0.0.1:%u", ntohs(address.sin_port));
}

static size_t keep_answer(char *data, size_t size, size_t count, void *answer)
{
    buffer_append(answer, data, size * count);
    return size * count;
}

void hosted_server_start(void)
{
    hosted.folder = text_copy(scratch_path("server"));
    hosted.address = free_address();
    pthread_create(&hosted.thread, NULL, run_server, NULL);
    /* The token is written only once the port is this server's. */
    buffer token = {0};
    while (!file_read(scratch_path("server/admin.token"), 1000, &token, &(error){0}))
        clock_sleep_us(10 * MILLISECOND_US);
    char *header = text_format("Authorization: Bearer %s", strtok((char *)token.data, "\n"));
    hosted.headers = curl_slist_append(curl_slist_append(NULL, header), "Expect:");
    hosted.client = curl_easy_init();
    curl_easy_setopt(hosted.client, CURLOPT_HTTPHEADER, hosted.headers);
    curl_easy_setopt(hosted.client, CURLOPT_PROXY, "");
    curl_easy_setopt(hosted.client, CURLOPT_NOSIGNAL, 1L);
    curl_easy_setopt(hosted.client, CURLOPT_WRITEFUNCTION, keep_answer);
    free(header);
    buffer_free(&token);
}

void hosted_server_stop(void)
{
    if (!hosted.client)
        return;
    curl_easy_cleanup(hosted.client);
    curl_slist_free_all(hosted.headers);
    pthread_kill(hosted.thread, SIGINT); /* which it takes with sigwait */
    pthread_join(hosted.thread, NULL);
    remove_folder(hosted.folder);
    free(hosted.folder);
    free(hosted.address);
    hosted.client = NULL;
}

long hosted_server_call(const char *method, const char *target, bytes body, buffer *answer)
{
    char *url = text_format("http://%s/api/v1%s", hosted.address, target);
    buffer_clear(answer);
    curl_easy_setopt(hosted.client, CURLOPT_URL, url);
    curl_easy_setopt(hosted.client, CURLOPT_CUSTOMREQUEST, method);
    curl_easy_setopt(hosted.client, CURLOPT_POSTFIELDSIZE, (long)body.size);
    curl_easy_setopt(hosted.client, CURLOPT_POSTFIELDS, body.size ? (const char *)body.data : "");
    curl_easy_setopt(hosted.client, CURLOPT_WRITEDATA, answer);
    long status = 0;
    if (curl_easy_perform(hosted.client) == CURLE_OK)
        curl_easy_getinfo(hosted.client, CURLINFO_RESPONSE_CODE, &status);
    free(url);
    return status;
}
