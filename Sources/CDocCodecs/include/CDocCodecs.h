// ISA-L, libzstd, libplist, libfyaml, expat and iconv. All but the last are loaded on first use, and the
// toolchain-only build goes without them.
#ifndef CDOCCODECS_H
#define CDOCCODECS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#pragma clang assume_nonnull begin

typedef enum __attribute__((enum_extensibility(closed))) {
    dsh_step_more,
    /// All that was given so far makes a whole.
    dsh_step_whole,
    dsh_step_fault,
} dsh_step;

/// What a step is to read and to fill. It moves each pointer past what it has used.
typedef struct {
    const uint8_t *in;
    size_t in_count;
    uint8_t *out;
    size_t out_room;
    /// No input follows this.
    bool is_last;
} dsh_flow;

/// Turns one stream of bytes into another.
typedef struct dsh_converter {
    dsh_step (*step)(struct dsh_converter *self, dsh_flow *flow);
    void (*close)(struct dsh_converter *self);
    /// The library's word on the latest fault.
    const char *_Nullable reason;
} dsh_converter;

// These give NULL if the library is missing, or knows no such encoding.
dsh_converter *_Nullable dsh_open_gzip(bool compresses);
dsh_converter *_Nullable dsh_open_zstd(bool compresses);
dsh_converter *_Nullable dsh_open_iconv(const char *to, const char *from);

typedef enum __attribute__((enum_extensibility(closed))) {
    dsh_plist_list,
    dsh_plist_object,
    /// Of the innermost list or object.
    dsh_plist_end,
    dsh_plist_name,
    dsh_plist_string,
    dsh_plist_data,
    /// These come as the text that XML has for them.
    dsh_plist_word,
    dsh_plist_date,
    /// The bytes of a double.
    dsh_plist_real,
} dsh_plist_part;

/// False stops the walk.
typedef bool (*dsh_plist_visitor)(void *context, dsh_plist_part part, const void *_Nullable bytes, size_t count);

bool dsh_plist_load(void);

/// Visits the parts of a binary property list in order. False if it is none, or the visitor stopped.
bool dsh_plist_walk(const char *bytes, uint32_t count, dsh_plist_visitor visit, void *context);

typedef struct {
    const char *_Nullable start;
    size_t count;
} dsh_text;

typedef struct dsh_yaml dsh_yaml;

typedef enum __attribute__((enum_extensibility(closed))) {
    dsh_yaml_done,
    /// Its text is the library's message, and its end the place.
    dsh_yaml_fault,
    dsh_yaml_document,
    dsh_yaml_document_end,
    dsh_yaml_mapping,
    dsh_yaml_sequence,
    /// Of the innermost mapping or sequence.
    dsh_yaml_end,
    dsh_yaml_scalar,
    dsh_yaml_alias,
} dsh_yaml_kind;

/// Its texts are valid until the next event.
typedef struct {
    dsh_yaml_kind kind;
    /// It has no quotes, block header, brackets or marker.
    bool is_plain;
    dsh_text text, anchor, tag;
    /// Of its token, in bytes. That of a quoted scalar is before the quote.
    size_t end;
} dsh_yaml_event;

/// NULL if the library is missing. The text must outlive the parser. `is_loose` lets flow style have any indentation.
dsh_yaml *_Nullable dsh_yaml_open(const char *text, size_t count, bool is_loose);
dsh_yaml_event dsh_yaml_next(dsh_yaml *parser);
void dsh_yaml_close(dsh_yaml *parser);

typedef enum __attribute__((enum_extensibility(closed))) {
    dsh_xml_open,
    dsh_xml_close,
    dsh_xml_text,
    /// One that the text declares, or uses without XML defining it.
    dsh_xml_entity,
    dsh_xml_fault,
} dsh_xml_part;

/// Gets a name, text or message, and where the part lies. False stops the walk.
typedef bool (*dsh_xml_visitor)(void *context, dsh_xml_part part, dsh_text text, size_t start, size_t count);

/// Visits the parts of a text in UTF-8. False if the library is missing.
bool dsh_xml_walk(const char *text, int count, dsh_xml_visitor visit, void *context);

#pragma clang assume_nonnull end
#endif
