#include "CDocCurl.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <dlfcn.h>
#include <locale.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#define FUNCTIONS(X)                                                                                    \
    X(global_init) X(easy_init) X(easy_reset) X(easy_setopt) X(easy_strerror) X(easy_cleanup)           \
    X(multi_init) X(multi_add_handle) X(multi_remove_handle) X(multi_perform) X(multi_poll)             \
    X(multi_info_read) X(multi_cleanup) X(slist_append) X(slist_free_all)             \
    X(url) X(url_set) X(url_get) X(url_cleanup) X(free)

#define DECLARE(name) __typeof__(curl_##name) *name;
static struct { FUNCTIONS(DECLARE) } curl;
static bool is_loaded;
// libcurl reads an international host name in the thread's locale, and ours are UTF-8.
static locale_t unicode_locale;

static void load(void) {
    const char *names[] = {"libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib"};
    void *library = NULL;
    for (int index = 0; index < 3 && !library; index++) library = dlopen(names[index], RTLD_LAZY | RTLD_LOCAL);
    if (!library) return;
#define LOOK_UP(name) if (!(curl.name = dlsym(library, "curl_" #name))) return;
    FUNCTIONS(LOOK_UP)
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    is_loaded = curl.global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
}

struct dsh_http {
    CURL *easy;
    CURLM *multi;
    struct curl_slist *headers;
    dsh_http_receiver receiver;
    void *context;
    CURLcode result;
    char error[CURL_ERROR_SIZE];
};

bool dsh_http_load(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return is_loaded;
}

bool dsh_url_split(const char *base, const char *reference, char *parts[DSH_URL_PART_COUNT]) {
    static const CURLUPart names[DSH_URL_PART_COUNT] = {CURLUPART_SCHEME, CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_HOST,
                                                        CURLUPART_PORT,   CURLUPART_PATH, CURLUPART_QUERY};
    CURLU *url = dsh_http_load() ? curl.url() : NULL;
    bool is_valid = url && (!base || curl.url_set(url, CURLUPART_URL, base, 0) == CURLUE_OK) &&
                    curl.url_set(url, CURLUPART_URL, reference, 0) == CURLUE_OK;
    for (int index = 0; index < DSH_URL_PART_COUNT; index++) {
        char *part = NULL;
        parts[index] = is_valid && curl.url_get(url, names[index], &part, 0) == CURLUE_OK ? strdup(part) : NULL;
        if (part) curl.free(part);
    }
    if (url) curl.url_cleanup(url);
    return is_valid;
}

dsh_http *dsh_http_open(void) {
    dsh_http *http = dsh_http_load() ? calloc(1, sizeof *http) : NULL;
    if (!http) return NULL;
    http->easy = curl.easy_init();
    http->multi = curl.multi_init();
    if (http->easy && http->multi) return http;
    dsh_http_close(http);
    return NULL;
}

void dsh_http_close(dsh_http *http) {
    curl.easy_cleanup(http->easy);
    curl.multi_cleanup(http->multi);
    free(http);
}

void dsh_http_add_header(dsh_http *http, const char *line) { http->headers = curl.slist_append(http->headers, line); }

static size_t receive_header(char *bytes, size_t size, size_t count, void *user) {
    dsh_http *http = user;
    return http->receiver(http->context, true, (const uint8_t *)bytes, count) ? count : 0;
}

static size_t receive_body(char *bytes, size_t size, size_t count, void *user) {
    dsh_http *http = user;
    return count == 0 || http->receiver(http->context, false, (const uint8_t *)bytes, count) ? count : 0;
}

void dsh_http_start(dsh_http *http, const char *method, const char *url, const char *body,
                    dsh_http_receiver receiver, void *context) {
    CURL *easy = http->easy;
    http->receiver = receiver;
    http->context = context;
    http->error[0] = 0;
    curl.easy_reset(easy);
    curl.easy_setopt(easy, CURLOPT_URL, url);
    curl.easy_setopt(easy, CURLOPT_ERRORBUFFER, http->error);
    curl.easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    curl.easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    curl.easy_setopt(easy, CURLOPT_HTTPHEADER, http->headers);
    curl.easy_setopt(easy, CURLOPT_HEADEROPT, (long)CURLHEADER_SEPARATE);
    curl.easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    curl.easy_setopt(easy, CURLOPT_HEADERFUNCTION, receive_header);
    curl.easy_setopt(easy, CURLOPT_HEADERDATA, http);
    curl.easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive_body);
    curl.easy_setopt(easy, CURLOPT_WRITEDATA, http);
    curl.easy_setopt(easy, CURLOPT_BUFFERSIZE, 256L * 1024);
#if LIBCURL_VERSION_NUM >= 0x075700
    // Do not wait for a name lookup that has been given up on.
    curl.easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (body) curl.easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, body);
    if (strcmp(method, "GET") != 0) curl.easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    // libcurl sends a request again if a reused connection dies unanswered, and a POST must go out once.
    if (strcmp(method, "POST") == 0) curl.easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
    // The curl program reads these variables; the library does not.
    const char *file = getenv("SSL_CERT_FILE"), *folder = getenv("SSL_CERT_DIR");
    if (!file || !*file) file = getenv("CURL_CA_BUNDLE");
    if (file && *file) curl.easy_setopt(easy, CURLOPT_CAINFO, file);
    if (folder && *folder) curl.easy_setopt(easy, CURLOPT_CAPATH, folder);
    curl.multi_add_handle(http->multi, easy);
}

dsh_http_state dsh_http_step(dsh_http *http, int milliseconds) {
    int running = 0, queued = 0;
    locale_t earlier = uselocale(unicode_locale);
    CURLMcode code = curl.multi_perform(http->multi, &running);
    uselocale(earlier);
    if (code != CURLM_OK) return DSH_HTTP_FAILED;
    if (running) {
        curl.multi_poll(http->multi, NULL, 0, milliseconds, NULL);
        return DSH_HTTP_RUNNING;
    }
    CURLMsg *message = curl.multi_info_read(http->multi, &queued);
    http->result = message ? message->data.result : CURLE_FAILED_INIT;
    switch (http->result) {
    case CURLE_OK: return DSH_HTTP_DONE;
    case CURLE_COULDNT_RESOLVE_HOST:
    case CURLE_COULDNT_RESOLVE_PROXY:
    case CURLE_COULDNT_CONNECT: return DSH_HTTP_UNREACHABLE;
    case CURLE_PEER_FAILED_VERIFICATION:
    case CURLE_SSL_CACERT_BADFILE: return DSH_HTTP_CERTIFICATE;
    case CURLE_PARTIAL_FILE:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING: return DSH_HTTP_CUT_OFF;
    default: return DSH_HTTP_FAILED;
    }
}

void dsh_http_stop(dsh_http *http) {
    curl.multi_remove_handle(http->multi, http->easy);
    curl.slist_free_all(http->headers);
    http->headers = NULL;
}

const char *dsh_http_error(dsh_http *http) {
    bool may_quote_url = http->result == CURLE_URL_MALFORMAT || http->result == CURLE_COULDNT_RESOLVE_PROXY;
    return http->error[0] && !may_quote_url ? http->error : curl.easy_strerror(http->result);
}
