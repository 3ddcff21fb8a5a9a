#include "CDocScan.h"

static inline bool continues(uint8_t byte) { return (byte & 0xC0) == 0x80; }

int dsh_sequence_length(const uint8_t *text) {
    uint8_t lead = text[0], second = text[1];
    if (lead < 0xC2 || lead > 0xF4 || !continues(second)) return 0;
    if (lead < 0xE0) return 2;
    if (!continues(text[2])) return 0;
    if (lead < 0xF0) return (lead == 0xE0 && second < 0xA0) || (lead == 0xED && second > 0x9F) ? 0 : 3;
    if (!continues(text[3])) return 0;
    return (lead == 0xF0 && second < 0x90) || (lead == 0xF4 && second > 0x8F) ? 0 : 4;
}

const uint8_t *dsh_scan_text_plainly(const uint8_t *text) {
    for (;;) {
        uint8_t byte = *text;
        if (byte < 0x20 || byte == '"' || byte == '\\') return text;
        int length = byte < 0x80 ? 1 : dsh_sequence_length(text);
        if (length == 0) return text;
        text += length;
    }
}

#if defined(__x86_64__) && !defined(DSH_NO_VECTORS)
#include <immintrin.h>

#define BITS(lanes) ((uint64_t)(uint32_t)_mm256_movemask_epi8(lanes))
#define EQUAL(byte) BITS(_mm256_cmpeq_epi8(block, _mm256_set1_epi8((char)(byte))))
// For a bound above 0x7F: the comparison is signed, so ASCII is masked out.
#define AT_LEAST(byte) (BITS(_mm256_cmpgt_epi8(block, _mm256_set1_epi8((char)((byte) - 1)))) & high)

// Each block of 32 bytes starts at a character. It becomes one bit mask for each kind of byte, and is
// valid when the continuation bytes are exactly where the lead bytes ask for them.
__attribute__((target("avx2"))) static const uint8_t *scan_text_avx2(const uint8_t *text) {
    for (;;) {
        __m256i block = _mm256_loadu_si256((const __m256i *)text);
        uint64_t high = BITS(block);
        uint64_t stops = EQUAL('"') | EQUAL('\\') | (BITS(_mm256_cmpgt_epi8(_mm256_set1_epi8(0x20), block)) & ~high);
        uint64_t two = AT_LEAST(0xC0), three = AT_LEAST(0xE0), four = AT_LEAST(0xF0);
        uint64_t wanted = two << 1 | three << 2 | four << 3;
        uint64_t from90 = AT_LEAST(0x90), fromA0 = AT_LEAST(0xA0);
        uint64_t wrong = (wanted ^ (high & ~two)) | (two & ~AT_LEAST(0xC2)) | AT_LEAST(0xF5) |
                         (EQUAL(0xE0) << 1 & ~fromA0) | (EQUAL(0xED) << 1 & fromA0) |
                         (EQUAL(0xF0) << 1 & ~from90) | (EQUAL(0xF4) << 1 & from90);
        uint64_t examined = stops ? stops ^ (stops - 1) : 0xFFFFFFFF;
        if (wrong & examined) return dsh_scan_text_plainly(text);
        if (stops) return text + __builtin_ctzll(stops);
        text += wanted >> 32 ? 63 - __builtin_clzll(two) : 32;
    }
}

const uint8_t *dsh_scan_text(const uint8_t *text) {
    return __builtin_cpu_supports("avx2") ? scan_text_avx2(text) : dsh_scan_text_plainly(text);
}
#else
const uint8_t *dsh_scan_text(const uint8_t *text) { return dsh_scan_text_plainly(text); }
#endif
