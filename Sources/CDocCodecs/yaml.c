#include "codecs.h"

#ifdef USES_CODECS
#include <libfyaml.h>

#define FUNCTIONS(X)                                                                                              \
    X(fy_parser_create) X(fy_parser_destroy) X(fy_parser_set_string) X(fy_parser_parse) X(fy_parser_event_free)   \
    X(fy_parser_get_stream_error) X(fy_diag_cfg_default) X(fy_diag_create) X(fy_diag_destroy)                     \
    X(fy_diag_set_collect_errors) X(fy_diag_errors_iterate) X(fy_token_get_text) X(fy_token_start_mark)           \
    X(fy_token_end_mark) X(fy_token_scalar_style) X(fy_event_get_anchor_token) X(fy_event_get_tag_token)          \
    X(fy_event_get_token) X(fy_event_get_node_style)
LOADED_ON_FIRST_USE("libfyaml.so.0", "libfyaml.0.dylib")

struct dsh_yaml {
    struct fy_parser *parser;
    struct fy_diag *diag;
    struct fy_event *event;
};

static void say_nothing(struct fy_diag *diag, void *user, const char *text, size_t count) {}

dsh_yaml *dsh_yaml_open(const char *text, size_t count, bool is_loose) {
    dsh_yaml *own = is_loaded() ? calloc(1, sizeof(dsh_yaml)) : NULL;
    if (!own) return NULL;
    struct fy_diag_cfg remarks;
    library.fy_diag_cfg_default(&remarks);
    remarks.fp = NULL, remarks.output_fn = say_nothing, remarks.level = FYET_ERROR;
    own->diag = library.fy_diag_create(&remarks);
    if (own->diag) {
        library.fy_diag_set_collect_errors(own->diag, true);
        enum fy_parse_cfg_flags flags = FYPCF_QUIET | FYPCF_DEFAULT_VERSION_1_2 | FYPCF_JSON_NONE;
        if (is_loose) flags |= FYPCF_SLOPPY_FLOW_INDENTATION;
        own->parser = library.fy_parser_create(&(struct fy_parse_cfg){.flags = flags, .diag = own->diag});
    }
    if (own->parser && library.fy_parser_set_string(own->parser, text, count) == 0) return own;
    dsh_yaml_close(own);
    return NULL;
}

void dsh_yaml_close(dsh_yaml *own) {
    if (own->event) library.fy_parser_event_free(own->parser, own->event);
    if (own->parser) library.fy_parser_destroy(own->parser);
    if (own->diag) library.fy_diag_destroy(own->diag);
    free(own);
}

static dsh_text text_of(struct fy_token *token) {
    dsh_text text = {NULL, 0};
    if (token) text.start = library.fy_token_get_text(token, &text.count);
    return text;
}

static dsh_yaml_event fault(dsh_yaml *own) {
    void *cursor = NULL;
    struct fy_diag_error *error = library.fy_diag_errors_iterate(own->diag, &cursor);
    const struct fy_mark *mark = error && error->fyt ? library.fy_token_start_mark(error->fyt) : NULL;
    const char *message = error && error->msg ? error->msg : "";
    return (dsh_yaml_event){.kind = dsh_yaml_fault, .text = {message, strlen(message)}, .end = mark ? mark->input_pos : 0};
}

dsh_yaml_event dsh_yaml_next(dsh_yaml *own) {
    if (own->event) library.fy_parser_event_free(own->parser, own->event);
    struct fy_event *event = own->event = library.fy_parser_parse(own->parser);
    if (!event) return library.fy_parser_get_stream_error(own->parser) ? fault(own) : (dsh_yaml_event){.kind = dsh_yaml_done};
    struct fy_token *token = library.fy_event_get_token(event);
    const struct fy_mark *mark = token ? library.fy_token_end_mark(token) : NULL;
    dsh_yaml_event result = {.end = mark ? mark->input_pos : 0};
    switch (event->type) {
    case FYET_DOCUMENT_START:
        result.kind = dsh_yaml_document, result.is_plain = event->document_start.implicit;
        return result;
    case FYET_DOCUMENT_END:
        result.kind = dsh_yaml_document_end, result.is_plain = event->document_end.implicit;
        return result;
    case FYET_MAPPING_END:
    case FYET_SEQUENCE_END: result.kind = dsh_yaml_end; return result;
    case FYET_ALIAS: result.kind = dsh_yaml_alias, result.text = text_of(event->alias.anchor); return result;
    case FYET_MAPPING_START:
    case FYET_SEQUENCE_START:
        result.kind = event->type == FYET_MAPPING_START ? dsh_yaml_mapping : dsh_yaml_sequence;
        result.is_plain = library.fy_event_get_node_style(event) != FYNS_FLOW;
        break;
    case FYET_SCALAR:
        result.kind = dsh_yaml_scalar, result.text = text_of(token);
        result.is_plain = !token || library.fy_token_scalar_style(token) == FYSS_PLAIN;
        break;
    default: return dsh_yaml_next(own);
    }
    result.anchor = text_of(library.fy_event_get_anchor_token(event));
    result.tag = text_of(library.fy_event_get_tag_token(event));
    return result;
}
#else
dsh_yaml *dsh_yaml_open(const char *text, size_t count, bool is_loose) { return NULL; }

void dsh_yaml_close(dsh_yaml *own) {}

dsh_yaml_event dsh_yaml_next(dsh_yaml *own) { return (dsh_yaml_event){.kind = dsh_yaml_done}; }
#endif
