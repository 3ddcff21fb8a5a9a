#include "codecs.h"

#ifdef USES_CODECS
#include <zstd.h>

#define FUNCTIONS(X)                                                                                     \
    X(ZSTD_createDCtx) X(ZSTD_freeDCtx) X(ZSTD_decompressStream) X(ZSTD_createCCtx) X(ZSTD_freeCCtx)     \
    X(ZSTD_CCtx_setParameter) X(ZSTD_compressStream2) X(ZSTD_isError) X(ZSTD_getErrorName)
LOADED_ON_FIRST_USE("libzstd.so.1", "libzstd.1.dylib")

typedef struct {
    dsh_converter converter;
    ZSTD_DCtx *reader;
    ZSTD_CCtx *writer;
} coder;

static dsh_step step(dsh_converter *self, dsh_flow *flow) {
    coder *own = (coder *)self;
    ZSTD_inBuffer in = {flow->in, flow->in_count, 0};
    ZSTD_outBuffer out = {flow->out, flow->out_room, 0};
    size_t left = own->reader ? library.ZSTD_decompressStream(own->reader, &out, &in)
                              : library.ZSTD_compressStream2(own->writer, &out, &in, flow->is_last ? ZSTD_e_end : ZSTD_e_continue);
    if (library.ZSTD_isError(left)) {
        self->reason = library.ZSTD_getErrorName(left);
        return dsh_step_fault;
    }
    advance(flow, in.pos, out.pos);
    return left == 0 && (own->reader || flow->is_last) ? dsh_step_whole : dsh_step_more;
}

static void close_converter(dsh_converter *self) {
    library.ZSTD_freeDCtx(((coder *)self)->reader);
    library.ZSTD_freeCCtx(((coder *)self)->writer);
    free(self);
}

dsh_converter *dsh_open_zstd(bool compresses) {
    coder *own = is_loaded() ? malloc(sizeof(coder)) : NULL;
    if (!own) return NULL;
    *own = (coder){{step, close_converter, NULL}, compresses ? NULL : library.ZSTD_createDCtx(),
                   compresses ? library.ZSTD_createCCtx() : NULL};
    if (own->writer) library.ZSTD_CCtx_setParameter(own->writer, ZSTD_c_checksumFlag, 1);
    if (own->reader || own->writer) return &own->converter;
    free(own);
    return NULL;
}
#else
dsh_converter *dsh_open_zstd(bool compresses) { return NULL; }
#endif
