// ISA-L, libzstd, libplist and iconv. The first three are loaded on first use, and a build without one's headers
// goes without it.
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

/// Visits the parts of a property list in order. False if it is none, or the visitor stopped.
bool dsh_plist_walk(const char *bytes, uint32_t count, bool is_binary, dsh_plist_visitor visit, void *context);

#pragma clang assume_nonnull end
#endif
