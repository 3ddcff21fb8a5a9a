#include "codecs.h"

#ifdef USES_CODECS
#include <isa-l/igzip_lib.h>

#define FUNCTIONS(X) X(isal_inflate_init) X(isal_inflate) X(isal_deflate_init) X(isal_deflate)
LOADED_ON_FIRST_USE("libisal.so.2", "libisal.2.dylib")

typedef struct {
    dsh_converter converter;
    struct inflate_state state;
} inflater;

typedef struct {
    dsh_converter converter;
    struct isal_zstream stream;
    uint8_t tables[ISAL_DEF_LVL3_DEFAULT];
} deflater;

static void start_member(struct inflate_state *state) {
    library.isal_inflate_init(state);
    state->crc_flag = ISAL_GZIP;
}

static dsh_step inflate_step(dsh_converter *self, dsh_flow *flow) {
    struct inflate_state *state = &((inflater *)self)->state;
    if (state->block_state == ISAL_BLOCK_FINISH) {
        // Archives for tape are filled up with zeros.
        while (flow->in_count > 0 && *flow->in == 0) advance(flow, 1, 0);
        if (flow->in_count == 0) return dsh_step_whole;
        start_member(state);
    }
    state->next_in = (uint8_t *)flow->in, state->avail_in = (uint32_t)flow->in_count;
    state->next_out = flow->out, state->avail_out = (uint32_t)flow->out_room;
    int status = library.isal_inflate(state);
    if (status < 0) {
        self->reason = status == ISAL_INCORRECT_CHECKSUM ? "its checksum is wrong"
                       : status == ISAL_INVALID_WRAPPER  ? "no gzip header is there"
                                                         : NULL;
        advance(flow, state->avail_in < flow->in_count ? flow->in_count - state->avail_in : 0, 0);
        return dsh_step_fault;
    }
    advance(flow, flow->in_count - state->avail_in, flow->out_room - state->avail_out);
    return state->block_state == ISAL_BLOCK_FINISH ? dsh_step_whole : dsh_step_more;
}

static dsh_step deflate_step(dsh_converter *self, dsh_flow *flow) {
    struct isal_zstream *stream = &((deflater *)self)->stream;
    stream->next_in = (uint8_t *)flow->in, stream->avail_in = (uint32_t)flow->in_count;
    stream->next_out = flow->out, stream->avail_out = (uint32_t)flow->out_room;
    stream->end_of_stream = flow->is_last;
    if (library.isal_deflate(stream) != COMP_OK) return dsh_step_fault;
    advance(flow, flow->in_count - stream->avail_in, flow->out_room - stream->avail_out);
    return stream->internal_state.state == ZSTATE_END ? dsh_step_whole : dsh_step_more;
}

static void close_converter(dsh_converter *self) { free(self); }

dsh_converter *dsh_open_gzip(bool compresses) {
    dsh_converter *self = is_loaded() ? malloc(compresses ? sizeof(deflater) : sizeof(inflater)) : NULL;
    if (!self) return NULL;
    *self = (dsh_converter){compresses ? deflate_step : inflate_step, close_converter, NULL};
    if (compresses) {
        deflater *own = (deflater *)self;
        library.isal_deflate_init(&own->stream);
        own->stream.gzip_flag = IGZIP_GZIP, own->stream.level = 3;
        own->stream.level_buf = own->tables, own->stream.level_buf_size = sizeof own->tables;
    } else {
        start_member(&((inflater *)self)->state);
    }
    return self;
}
#else
dsh_converter *dsh_open_gzip(bool compresses) { return NULL; }
#endif
