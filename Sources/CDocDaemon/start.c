#include "CDocDaemon.h"

void *dsh_daemon_start(void *start, unsigned flags, void *handler, void *context, const dsh_daemon_option *options) {
    enum { OPTION_END = 0, OPTION_ARRAY = 15 };
    void *(*function)(unsigned, uint16_t, void *, void *, void *, void *, ...) = start;
    return function(flags, 0, 0, 0, handler, context, OPTION_ARRAY, options, OPTION_END);
}
