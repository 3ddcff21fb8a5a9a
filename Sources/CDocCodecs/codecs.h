#include <stdlib.h>
#include <string.h>

#include "../CDocSystem/loading.h"
#include "CDocCodecs.h"

// Only the toolchain-only build has no codecs. Any other fails if one of their headers is missing.
#if defined(USES_SYSTEM_LIBRARIES) && !defined(USES_CODECS)
#define USES_CODECS
#endif

static inline void advance(dsh_flow *flow, size_t read, size_t written) {
    flow->in += read, flow->in_count -= read;
    flow->out += written, flow->out_room -= written;
}
