#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "CDocCodecs.h"

// Only the toolchain-only build has no codecs. Any other fails if one of their headers is missing.
#if defined(USES_SYSTEM_LIBRARIES) && !defined(USES_CODECS)
#define USES_CODECS
#endif

static inline void *open_library(const char *name) {
    void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
#ifdef __APPLE__
    // The loader does not look where Homebrew installs.
    const char *folders[] = {"/opt/homebrew/lib", "/usr/local/lib"};
    for (int index = 0; index < 2 && !handle; index++) {
        char path[256];
        snprintf(path, sizeof path, "%s/%s", folders[index], name);
        handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
#endif
    return handle;
}

// Defines `library`, with a member for each of FUNCTIONS, and `is_loaded()`, which tries these file names once.
#define DECLARE(name) __typeof__(name) *name;
#define LOOK_UP(name) if (!(library.name = dlsym(handle, #name))) return;
#define LOADED_ON_FIRST_USE(...)                                                                                 \
    static struct { FUNCTIONS(DECLARE) bool is_whole; } library;                                                 \
    static void load(void) {                                                                                     \
        const char *names[] = {__VA_ARGS__, NULL};                                                               \
        void *handle = NULL;                                                                                     \
        for (const char **name = names; *name && !handle; name++) handle = open_library(*name);                  \
        if (!handle) return;                                                                                     \
        FUNCTIONS(LOOK_UP)                                                                                       \
        library.is_whole = true;                                                                                 \
    }                                                                                                            \
    static bool is_loaded(void) {                                                                                \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                                          \
        pthread_once(&once, load);                                                                               \
        return library.is_whole;                                                                                 \
    }

static inline void advance(dsh_flow *flow, size_t read, size_t written) {
    flow->in += read, flow->in_count -= read;
    flow->out += written, flow->out_room -= written;
}
