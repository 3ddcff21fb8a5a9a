// Vector primitives for the scanners: SSE2, NEON, or plain loops elsewhere.
//
// Each search runs until it finds its byte and may load DSH_PADDING bytes past it, so every buffer
// ends with that much readable padding. Unchecked text also ends with a zero byte.
#ifndef CSCAN_H
#define CSCAN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DSH_PADDING 32

#pragma clang assume_nonnull begin

/// Passes over the content of a string, checking its UTF-8, with the widest vectors the processor has.
/// Stops at a quote, a backslash, a control character or the start of an invalid sequence.
const uint8_t *dsh_scan_text(const uint8_t *text);

/// The same as dsh_scan_text, a byte at a time.
const uint8_t *dsh_scan_text_plainly(const uint8_t *text);

/// The length of the UTF-8 sequence that starts with a byte above 0x7F, or 0 if it is invalid.
int dsh_sequence_length(const uint8_t *text);

/// What dsh_split_cells has found. An offset is -1 where there is no such thing.
typedef struct {
    ptrdiff_t row_count;
    /// The quote that starts a cell and is not closed.
    ptrdiff_t open_quote;
    /// A quote in that cell which is neither doubled nor its end. The split stops there.
    ptrdiff_t bad_quote;
    bool has_stray_quote;
    /// Some byte is zero or not ASCII.
    bool needs_check;
    /// Some cell has a quote, a backslash or a control character.
    bool needs_escapes;
} dsh_split;

/// How a quote is written inside a quoted cell; with `dsh_no_quoting`, no cell is quoted.
typedef enum { dsh_doubled_quotes, dsh_no_quoting, dsh_escaped_quotes } dsh_quoting;

/// Splits CSV, from a row's start on. `cell_ends` gets the offset of each separator and line end that is not quoted,
/// and `row_ends`, for each line end, how many of those there are up to it. All three need 64 more than `count`.
dsh_split dsh_split_cells(const uint8_t *text, ptrdiff_t count, uint8_t separator, dsh_quoting style, uint32_t *cell_ends,
                          uint32_t *row_ends);

ptrdiff_t dsh_count_line_feeds(const uint8_t *text, ptrdiff_t count);

#pragma clang assume_nonnull end

#if defined(__SSE2__) && !defined(DSH_NO_VECTORS)
#include <emmintrin.h>
typedef __m128i dsh_lanes;
#define DSH_BITS_PER_LANE 1
#define DSH_ALL_LANES 0xFFFFull
#define DSH_LOAD(p) _mm_loadu_si128((const __m128i *)(p))
#define DSH_EQUAL(a, b) _mm_cmpeq_epi8(a, b)
#define DSH_SPLAT(c) _mm_set1_epi8(c)
#define DSH_SIGNED_BELOW(v, c) _mm_cmplt_epi8(v, _mm_set1_epi8(c))
#define DSH_OR(a, b) _mm_or_si128(a, b)
#define DSH_MASK(v) ((uint64_t)(uint32_t)_mm_movemask_epi8(v))
#elif defined(__aarch64__) && !defined(DSH_NO_VECTORS)
#include <arm_neon.h>
typedef uint8x16_t dsh_lanes;
#define DSH_BITS_PER_LANE 4
#define DSH_ALL_LANES (~0ull)
#define DSH_LOAD(p) vld1q_u8(p)
#define DSH_EQUAL(a, b) vceqq_u8(a, b)
#define DSH_SPLAT(c) vdupq_n_u8(c)
#define DSH_SIGNED_BELOW(v, c) vcltq_s8(vreinterpretq_s8_u8(v), vdupq_n_s8(c))
#define DSH_OR(a, b) vorrq_u8(a, b)
#define DSH_MASK(v) vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(v), 4)), 0)
#else
typedef uint8_t dsh_lanes;
#define DSH_BITS_PER_LANE 1
#define DSH_ALL_LANES 1ull
#define DSH_LOAD(p) (*(p))
#define DSH_EQUAL(a, b) ((a) == (b))
#define DSH_SPLAT(c) (c)
#define DSH_SIGNED_BELOW(v, c) ((int8_t)(v) < (c))
#define DSH_OR(a, b) ((a) | (b))
#define DSH_MASK(v) ((uint64_t)(v))
#endif

#define DSH_IS(v, c) DSH_EQUAL(v, DSH_SPLAT(c))
#define DSH_INLINE static inline __attribute__((always_inline))
#define DSH_FIND(p, mask_of_v)                                                 \
    for (;; p += sizeof(dsh_lanes)) {                                          \
        dsh_lanes v = DSH_LOAD(p);                                             \
        uint64_t found = (mask_of_v);                                          \
        if (found) return p + __builtin_ctzll(found) / DSH_BITS_PER_LANE;      \
    }

#pragma clang assume_nonnull begin

/// The first quote, backslash, control character or byte outside ASCII.
DSH_INLINE const uint8_t *dsh_find_string_stop(const uint8_t *p) {
    DSH_FIND(p, DSH_MASK(DSH_OR(DSH_OR(DSH_IS(v, '"'), DSH_IS(v, '\\')), DSH_SIGNED_BELOW(v, 0x20))))
}

/// The first quote or backslash, in a string that is known to be closed.
DSH_INLINE const uint8_t *dsh_find_quote_or_escape(const uint8_t *p) {
    DSH_FIND(p, DSH_MASK(DSH_OR(DSH_IS(v, '"'), DSH_IS(v, '\\'))))
}

/// The first byte that is neither a space nor a line feed.
DSH_INLINE const uint8_t *dsh_find_not_indent(const uint8_t *p) {
    DSH_FIND(p, DSH_MASK(DSH_OR(DSH_IS(v, ' '), DSH_IS(v, '\n'))) ^ DSH_ALL_LANES)
}

/// The first byte that is no digit, eight at a time in a word: numbers are too short for vectors to pay.
DSH_INLINE const uint8_t *dsh_find_not_digit(const uint8_t *p) {
#if __BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ && !defined(DSH_NO_VECTORS)
    for (uint64_t word;; p += 8) {
        __builtin_memcpy(&word, p, 8);
        word ^= 0x3030303030303030;
        uint64_t found = ((word + 0x7676767676767676) | word) & 0x8080808080808080;
        if (found) return p + __builtin_ctzll(found) / 8;
    }
#else
    while (*p >= '0' && *p <= '9') p++;
    return p;
#endif
}

/// The first bracket, quote or slash, in a list or object that is known to be closed.
DSH_INLINE const uint8_t *dsh_find_structure(const uint8_t *p) {
    DSH_FIND(p, DSH_MASK(DSH_OR(
        DSH_OR(DSH_IS(DSH_OR(v, DSH_SPLAT(0x20)), '{'), DSH_IS(DSH_OR(v, DSH_SPLAT(0x20)), '}')),
        DSH_OR(DSH_IS(v, '"'), DSH_IS(v, '/')))))
}

/// The first white space, comma, slash or closing bracket, after a number or a word in checked text.
DSH_INLINE const uint8_t *dsh_find_word_end(const uint8_t *p) {
    DSH_FIND(p, DSH_MASK(DSH_OR(DSH_OR(DSH_SIGNED_BELOW(v, 0x21), DSH_IS(DSH_OR(v, DSH_SPLAT(0x20)), '}')),
                                DSH_OR(DSH_IS(v, ','), DSH_IS(v, '/')))))
}

/// Whether two runs of bytes are the same. Meant for short ones, where a call of memcmp costs more.
DSH_INLINE bool dsh_same_bytes(const uint8_t *a, const uint8_t *b, ptrdiff_t count) {
    for (ptrdiff_t done = 0; done < count; done += sizeof(dsh_lanes)) {
        uint64_t different = DSH_MASK(DSH_EQUAL(DSH_LOAD(a + done), DSH_LOAD(b + done))) ^ DSH_ALL_LANES;
        if (different) return done + __builtin_ctzll(different) / DSH_BITS_PER_LANE >= count;
    }
    return true;
}

/// Whether all the bytes are ASCII.
DSH_INLINE bool dsh_is_ascii(const uint8_t *p, ptrdiff_t count) {
    for (ptrdiff_t done = 0; done < count; done += sizeof(dsh_lanes)) {
        uint64_t high = DSH_MASK(DSH_SIGNED_BELOW(DSH_LOAD(p + done), 0));
        if (high) return done + __builtin_ctzll(high) / DSH_BITS_PER_LANE >= count;
    }
    return true;
}

/// Asks for memory that will be read soon. The address need not be valid.
DSH_INLINE void dsh_prefetch(const void *p) { __builtin_prefetch(p, 0, 2); }

/// Copies in whole blocks, so it may write up to 16 bytes too many. Most copies take one.
DSH_INLINE void dsh_copy_loosely(uint8_t *to, const uint8_t *from, ptrdiff_t count) {
    __builtin_memcpy(to, from, 16);
    _Pragma("nounroll") for (ptrdiff_t done = 16; __builtin_expect(done < count, 0); done += 16) {
        __builtin_memcpy(to + done, from + done, 16);
    }
}

#pragma clang assume_nonnull end
#endif
