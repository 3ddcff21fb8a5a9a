// libmicrohttpd. `dsh_daemon_load` gives NULL if it is missing or too old.
#ifndef CDOCDAEMON_H
#define CDOCDAEMON_H

#include <stdbool.h>
#include <stddef.h>

#include "functions.h"

typedef unsigned (*dsh_daemon_handler)(void *own, struct MHD_Connection *, const char *path, const char *method,
                                       const char *version, const char *bytes, size_t *count, void **context);
typedef void *(*dsh_daemon_starter)(void *own, const char *target, struct MHD_Connection *);
typedef void (*dsh_daemon_finisher)(void *own, struct MHD_Connection *, void **context, unsigned cause);

/// Serves on a thread of its own, with connections that can be set aside. False if it fails.
bool dsh_daemon_start(int socket, dsh_daemon_starter, dsh_daemon_handler, dsh_daemon_finisher, void *own);
/// -1 if it is not known.
int dsh_daemon_socket(struct MHD_Connection *);
/// NULL if the request has none of that name.
const char *dsh_daemon_header(struct MHD_Connection *, const char *name);

#endif
