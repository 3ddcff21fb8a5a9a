#include "../CDocSystem/loading.h"
#include "CDocCurl.h"

#define CURL_DISABLE_TYPECHECK
#include <curl/curl.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>
#ifdef __APPLE__
#include <xlocale.h>
#endif

#define FUNCTIONS(X) \
    X(curl_global_init) X(curl_easy_init) X(curl_easy_reset) X(curl_easy_setopt) X(curl_easy_strerror) \
    X(curl_easy_cleanup) X(curl_multi_init) X(curl_multi_add_handle) X(curl_multi_remove_handle) \
    X(curl_multi_perform) X(curl_multi_poll) X(curl_multi_info_read) X(curl_multi_cleanup) X(curl_slist_append) \
    X(curl_slist_free_all) X(curl_url) X(curl_url_set) X(curl_url_get) X(curl_url_cleanup) X(curl_free)
LOADED_ON_FIRST_USE("libcurl.so.4", "libcurl-gnutls.so.4", "libcurl.4.dylib")

static bool is_ready;
// libcurl reads an international host name in the thread's locale, and ours are UTF-8.
static locale_t unicode_locale;

static void prepare(void) {
    unicode_locale = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    is_ready = is_loaded() && library.curl_global_init(CURL_GLOBAL_DEFAULT) == CURLE_OK;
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
    pthread_once(&once, prepare);
    return is_ready;
}

bool dsh_url_split(const char *base, const char *reference, char *parts[DSH_URL_PART_COUNT]) {
    static const CURLUPart names[DSH_URL_PART_COUNT] = {CURLUPART_SCHEME, CURLUPART_USER, CURLUPART_PASSWORD, CURLUPART_HOST,
                                                        CURLUPART_PORT,   CURLUPART_PATH, CURLUPART_QUERY};
    CURLU *url = dsh_http_load() ? library.curl_url() : NULL;
    bool is_valid = url && (!base || library.curl_url_set(url, CURLUPART_URL, base, 0) == CURLUE_OK) &&
                    library.curl_url_set(url, CURLUPART_URL, reference, 0) == CURLUE_OK;
    for (int index = 0; index < DSH_URL_PART_COUNT; index++) {
        char *part = NULL;
        parts[index] = is_valid && library.curl_url_get(url, names[index], &part, 0) == CURLUE_OK ? strdup(part) : NULL;
        if (part) library.curl_free(part);
    }
    if (url) library.curl_url_cleanup(url);
    return is_valid;
}

dsh_http *dsh_http_open(void) {
    dsh_http *http = dsh_http_load() ? calloc(1, sizeof *http) : NULL;
    if (!http) return NULL;
    http->easy = library.curl_easy_init();
    http->multi = library.curl_multi_init();
    if (http->easy && http->multi) return http;
    dsh_http_close(http);
    return NULL;
}

void dsh_http_close(dsh_http *http) {
    library.curl_easy_cleanup(http->easy);
    library.curl_multi_cleanup(http->multi);
    free(http);
}

void dsh_http_add_header(dsh_http *http, const char *line) { http->headers = library.curl_slist_append(http->headers, line); }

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
    library.curl_easy_reset(easy);
    library.curl_easy_setopt(easy, CURLOPT_URL, url);
    library.curl_easy_setopt(easy, CURLOPT_ERRORBUFFER, http->error);
    library.curl_easy_setopt(easy, CURLOPT_NOSIGNAL, 1L);
    library.curl_easy_setopt(easy, CURLOPT_ACCEPT_ENCODING, "");
    library.curl_easy_setopt(easy, CURLOPT_HTTPHEADER, http->headers);
    library.curl_easy_setopt(easy, CURLOPT_HEADEROPT, (long)CURLHEADER_SEPARATE);
    library.curl_easy_setopt(easy, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    library.curl_easy_setopt(easy, CURLOPT_HEADERFUNCTION, receive_header);
    library.curl_easy_setopt(easy, CURLOPT_HEADERDATA, http);
    library.curl_easy_setopt(easy, CURLOPT_WRITEFUNCTION, receive_body);
    library.curl_easy_setopt(easy, CURLOPT_WRITEDATA, http);
    library.curl_easy_setopt(easy, CURLOPT_BUFFERSIZE, 256L * 1024);
#if LIBCURL_VERSION_NUM >= 0x075700
    // Do not wait for a name lookup that has been given up on.
    library.curl_easy_setopt(easy, CURLOPT_QUICK_EXIT, 1L);
#endif
    if (body) library.curl_easy_setopt(easy, CURLOPT_COPYPOSTFIELDS, body);
    if (strcmp(method, "GET") != 0) library.curl_easy_setopt(easy, CURLOPT_CUSTOMREQUEST, method);
    // libcurl sends a request again if a reused connection dies unanswered, and a POST must go out once.
    if (strcmp(method, "POST") == 0) library.curl_easy_setopt(easy, CURLOPT_FRESH_CONNECT, 1L);
    // The curl program reads these variables; the library does not.
    const char *file = getenv("SSL_CERT_FILE"), *folder = getenv("SSL_CERT_DIR");
    if (!file || !*file) file = getenv("CURL_CA_BUNDLE");
    if (file && *file) library.curl_easy_setopt(easy, CURLOPT_CAINFO, file);
    if (folder && *folder) library.curl_easy_setopt(easy, CURLOPT_CAPATH, folder);
    library.curl_multi_add_handle(http->multi, easy);
}

dsh_http_state dsh_http_step(dsh_http *http, int milliseconds) {
    int running = 0, queued = 0;
    locale_t earlier = uselocale(unicode_locale);
    CURLMcode code = library.curl_multi_perform(http->multi, &running);
    uselocale(earlier);
    if (code != CURLM_OK) return DSH_HTTP_FAILED;
    if (running) {
        library.curl_multi_poll(http->multi, NULL, 0, milliseconds, NULL);
        return DSH_HTTP_RUNNING;
    }
    CURLMsg *message = library.curl_multi_info_read(http->multi, &queued);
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
    library.curl_multi_remove_handle(http->multi, http->easy);
    library.curl_slist_free_all(http->headers);
    http->headers = NULL;
}

const char *dsh_http_error(dsh_http *http) {
    bool may_quote_url = http->result == CURLE_URL_MALFORMAT || http->result == CURLE_COULDNT_RESOLVE_PROXY;
    return http->error[0] && !may_quote_url ? http->error : library.curl_easy_strerror(http->result);
}
