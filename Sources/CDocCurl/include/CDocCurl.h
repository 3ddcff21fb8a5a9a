// One HTTP exchange at a time through libcurl, which is loaded on first use: linking it would cost every
// start several milliseconds. Redirects, retries and time limits are the caller's.
#ifndef CCURL_H
#define CCURL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma clang assume_nonnull begin

typedef struct dsh_http dsh_http;

/// Gets each header line, and then the body in parts. False ends the transfer.
typedef bool (*dsh_http_receiver)(void *context, bool is_header, const uint8_t *bytes, size_t count);

typedef enum { DSH_HTTP_RUNNING, DSH_HTTP_DONE, DSH_HTTP_UNREACHABLE, DSH_HTTP_CERTIFICATE, DSH_HTTP_CUT_OFF, DSH_HTTP_FAILED } dsh_http_state;

/// False if libcurl is not installed.
bool dsh_http_load(void);

enum { DSH_URL_PART_COUNT = 7 };

/// Splits a URL, or a reference from `base`, into its scheme, user, password, host, port, path and query. Each
/// is NULL where it is absent, and is otherwise for the caller to free. False if it is no valid URL.
bool dsh_url_split(const char *_Nullable base, const char *reference, char *_Nullable parts[_Nonnull DSH_URL_PART_COUNT]);

/// NULL if libcurl is not installed. Connections are kept between exchanges.
dsh_http *_Nullable dsh_http_open(void);
void dsh_http_close(dsh_http *http);

/// Adds a `Name: value` line to the next exchange.
void dsh_http_add_header(dsh_http *http, const char *line);

void dsh_http_start(dsh_http *http, const char *method, const char *url, const char *_Nullable body,
                    dsh_http_receiver receiver, void *context);

/// Does what can be done, waiting at most that long for the network.
dsh_http_state dsh_http_step(dsh_http *http, int milliseconds);

/// Ends the exchange, finished or not.
void dsh_http_stop(dsh_http *http);

/// What went wrong in the last exchange. It names no more of the URL than its host and port.
const char *dsh_http_error(dsh_http *http);

#pragma clang assume_nonnull end
#endif
