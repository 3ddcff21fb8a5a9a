#include <errno.h>
#include <iconv.h>

#include "codecs.h"

typedef struct {
    dsh_converter converter;
    iconv_t conversion;
} transcoder;

static dsh_step step(dsh_converter *self, dsh_flow *flow) {
    iconv_t conversion = ((transcoder *)self)->conversion;
    size_t altered = iconv(conversion, (char **)&flow->in, &flow->in_count, (char **)&flow->out, &flow->out_room);
    // An encoding that has states goes back to its first.
    if (altered == 0 && flow->is_last) altered = iconv(conversion, NULL, NULL, (char **)&flow->out, &flow->out_room);
    if (altered == (size_t)-1) return errno == EILSEQ ? dsh_step_fault : dsh_step_more;
    return altered > 0 ? dsh_step_fault : flow->is_last ? dsh_step_whole : dsh_step_more;
}

static void close_converter(dsh_converter *self) {
    iconv_close(((transcoder *)self)->conversion);
    free(self);
}

dsh_converter *dsh_open_iconv(const char *to, const char *from) {
    transcoder *own = malloc(sizeof(transcoder));
    if (!own) return NULL;
    *own = (transcoder){{step, close_converter, NULL}, iconv_open(to, from)};
    if (own->conversion != (iconv_t)-1) return &own->converter;
    free(own);
    return NULL;
}
