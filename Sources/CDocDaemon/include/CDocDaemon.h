// The one call of libmicrohttpd that Swift cannot make, as it takes a varying number of arguments.
#ifndef CDOCDAEMON_H
#define CDOCDAEMON_H

#include <stdint.h>

/// The library's `MHD_OptionItem`.
typedef struct {
    int option;
    intptr_t value;
    void *pointer;
} dsh_daemon_option;

/// `start` is `MHD_start_daemon`. The options end with one that is zero. NULL if it fails.
void *dsh_daemon_start(void *start, unsigned flags, void *handler, void *context, const dsh_daemon_option *options);

#endif
