// The one loader of C libraries. Each is loaded on first use, so that no start pays for it.
//
// A file includes the library's own header, lists what it uses as FUNCTIONS(X), and ends that with one of the two
// macros at the bottom. Either defines `library`, with a member for each function, and `is_loaded()`.
#include <dlfcn.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>

static inline void *open_library(const char *name) {
    void *handle = dlopen(name, RTLD_LAZY | RTLD_LOCAL);
#ifdef __APPLE__
    // The loader does not look where Homebrew installs.
    const char *prefixes[] = {"/opt/homebrew", "/usr/local"}, *folders[] = {"lib", "opt/libpq/lib", "opt/mongo-c-driver@1/lib"};
    for (int index = 0; index < 6 && !handle; index++) {
        char path[256];
        snprintf(path, sizeof path, "%s/%s/%s", prefixes[index / 3], folders[index % 3], name);
        handle = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
#endif
    return handle;
}

// A table that differs from the library's header fails the build. Apple spells the 64-bit integers in another way.
#ifdef __APPLE__
#pragma clang diagnostic ignored "-Wincompatible-function-pointer-types"
#else
#pragma clang diagnostic error "-Wincompatible-function-pointer-types"
#endif

#define DECLARE(name) __typeof__(name) *name;
#define LOOK_UP(name) if (!(library.name = (__typeof__(name) *)dlsym(handle, #name))) return;

// A library for Swift may also list PRIVATE_FUNCTIONS(X), which only C calls. They are members of `private_library`.
#ifndef PRIVATE_FUNCTIONS
#define PRIVATE_FUNCTIONS(X)
#endif
#define LOOK_UP_PRIVATE(name) if (!(private_library.name = dlsym(handle, #name))) return;

#define LOADER(...)                                                                              \
    static struct { PRIVATE_FUNCTIONS(DECLARE) } private_library __attribute__((unused));       \
    static bool is_whole;                                                                        \
    static void load(void) {                                                                     \
        const char *names[] = {__VA_ARGS__, NULL};                                               \
        void *handle = NULL;                                                                     \
        for (const char **name = names; *name && !handle; name++) handle = open_library(*name);  \
        if (!handle) return;                                                                     \
        FUNCTIONS(LOOK_UP)                                                                       \
        PRIVATE_FUNCTIONS(LOOK_UP_PRIVATE)                                                       \
        is_whole = true;                                                                         \
    }                                                                                            \
    static bool is_loaded(void) {                                                                \
        static pthread_once_t once = PTHREAD_ONCE_INIT;                                          \
        pthread_once(&once, load);                                                               \
        return is_whole;                                                                         \
    }

// For a library that only C calls. The arguments are the names of its files, which are tried in turn.
#define LOADED_ON_FIRST_USE(...) static struct { FUNCTIONS(DECLARE) } library; LOADER(__VA_ARGS__)

// For one that Swift calls. scripts/declare-functions writes the type `table` from the library's header, so that
// Swift needs none of those headers.
#ifdef DECLARING
#define LOADED_FOR_SWIFT(table, ...) struct declared_##table { FUNCTIONS(DECLARE) } library; LOADER(__VA_ARGS__)
#else
#define LOADED_FOR_SWIFT(table, ...)  \
    static table library;             \
    LOADER(__VA_ARGS__)               \
    const table *table##_load(void) { return is_loaded() ? &library : NULL; }
#endif
