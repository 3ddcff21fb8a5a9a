#include "codecs.h"

#ifdef USES_CODECS
#include <expat.h>

#define FUNCTIONS(X)                                                                                           \
    X(XML_ParserCreate) X(XML_ParserFree) X(XML_Parse) X(XML_SetUserData) X(XML_SetElementHandler)             \
    X(XML_SetCharacterDataHandler) X(XML_SetEntityDeclHandler) X(XML_SetSkippedEntityHandler)                  \
    X(XML_GetCurrentByteIndex) X(XML_GetCurrentByteCount) X(XML_StopParser) X(XML_GetErrorCode) X(XML_ErrorString)
LOADED_ON_FIRST_USE("libexpat.so.1", "libexpat.1.dylib")

typedef struct {
    XML_Parser parser;
    dsh_xml_visitor visit;
    void *context;
    bool is_stopped;
} walker;

static void give(walker *to, dsh_xml_part part, const char *text, size_t count) {
    if (to->is_stopped) return;
    long start = library.XML_GetCurrentByteIndex(to->parser);
    size_t size = part == dsh_xml_fault ? 0 : library.XML_GetCurrentByteCount(to->parser);
    to->is_stopped = !to->visit(to->context, part, (dsh_text){text, count}, start < 0 ? 0 : start, size);
    if (to->is_stopped) library.XML_StopParser(to->parser, XML_FALSE);
}

static void opens(void *to, const char *name, const char **attributes) { give(to, dsh_xml_open, name, strlen(name)); }

static void closes(void *to, const char *name) { give(to, dsh_xml_close, name, strlen(name)); }

static void has_text(void *to, const char *text, int count) { give(to, dsh_xml_text, text, count); }

static void skips(void *to, const char *name, int is_parameter) { give(to, dsh_xml_entity, name, strlen(name)); }

static void declares(void *to, const char *name, int is_parameter, const char *value, int count, const char *base,
                     const char *system_id, const char *public_id, const char *notation) {
    skips(to, name, is_parameter);
}

// With no handler for external entities, expat fetches nothing.
bool dsh_xml_walk(const char *text, int count, dsh_xml_visitor visit, void *context) {
    walker to = {is_loaded() ? library.XML_ParserCreate("UTF-8") : NULL, visit, context, false};
    if (!to.parser) return false;
    library.XML_SetUserData(to.parser, &to);
    library.XML_SetElementHandler(to.parser, opens, closes);
    library.XML_SetCharacterDataHandler(to.parser, has_text);
    library.XML_SetEntityDeclHandler(to.parser, declares);
    library.XML_SetSkippedEntityHandler(to.parser, skips);
    if (library.XML_Parse(to.parser, text, count, true) != XML_STATUS_OK) {
        const char *reason = library.XML_ErrorString(library.XML_GetErrorCode(to.parser));
        give(&to, dsh_xml_fault, reason, reason ? strlen(reason) : 0);
    }
    library.XML_ParserFree(to.parser);
    return true;
}
#else
bool dsh_xml_walk(const char *text, int count, dsh_xml_visitor visit, void *context) { return false; }
#endif
