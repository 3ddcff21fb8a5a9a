#include "CDocSystem.h"

#ifdef USES_SYSTEM_LIBRARIES

#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

uint64_t dsh_hash(const void *bytes, size_t count) { return XXH3_64bits(bytes, count); }

dsh_digest *dsh_digest_create(void) {
    XXH3_state_t *state = XXH3_createState();
    if (!state) abort();
    XXH3_128bits_reset(state);
    return (dsh_digest *)state;
}

void dsh_digest_add(dsh_digest *digest, const void *bytes, size_t count) {
    XXH3_128bits_update((XXH3_state_t *)digest, bytes, count);
}

dsh_digest_value dsh_digest_result(const dsh_digest *digest) {
    XXH128_hash_t hash = XXH3_128bits_digest((const XXH3_state_t *)digest);
    return (dsh_digest_value){hash.high64, hash.low64};
}

void dsh_digest_destroy(dsh_digest *digest) { XXH3_freeState((XXH3_state_t *)digest); }

#endif
