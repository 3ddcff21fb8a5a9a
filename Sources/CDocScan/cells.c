#include "CDocScan.h"

// Makes a word with one bit for each of the 64 bytes at `p` whose lane `v` passes the test.
#define BITS(p, test)                                                           \
    ({                                                                          \
        uint64_t word = 0;                                                      \
        _Pragma("unroll") for (size_t at = 0; at < 64; at += sizeof(dsh_lanes)) { \
            dsh_lanes v = DSH_LOAD((p) + at);                                   \
            word |= one_bit_a_lane(DSH_MASK(test)) << at;                       \
        }                                                                       \
        word;                                                                   \
    })

DSH_INLINE uint64_t one_bit_a_lane(uint64_t mask) {
#if DSH_BITS_PER_LANE == 4
    mask &= 0x1111111111111111;
    mask = (mask | mask >> 3) & 0x0303030303030303;
    mask = (mask | mask >> 6) & 0x000F000F000F000F;
    mask = (mask | mask >> 12) & 0x000000FF000000FF;
    mask = (mask | mask >> 24) & 0xFFFF;
#endif
    return mask;
}

typedef struct {
    const uint8_t *text;
    ptrdiff_t count;
    uint8_t separator;
    dsh_quoting style;
    /// The second of two quotes that stand for one.
    ptrdiff_t doubled;
} quoting;

DSH_INLINE bool ends_cell(uint8_t byte, uint8_t separator) { return byte == separator || byte == '\n' || byte == '\r'; }

static bool starts_cell(const quoting *state, ptrdiff_t at) {
    while (at > 0 && state->text[at - 1] == ' ') at--;
    return at == 0 || ends_cell(state->text[at - 1], state->separator);
}

static bool may_close(const quoting *state, ptrdiff_t opener, ptrdiff_t at) {
    ptrdiff_t next = at + 1;
    while (next < state->count && state->text[next] == ' ') next++;
    if (next == state->count || ends_cell(state->text[next], state->separator)) return true;
    // Most TSV knows no quoting, and a cell may well start with a quotation.
    if (state->separator != '\t') return false;
    while (opener < at && !ends_cell(state->text[opener], '\t')) opener++;
    return opener == at;
}

static bool is_escaped(const quoting *state, ptrdiff_t opener, ptrdiff_t at) {
    ptrdiff_t first = at;
    while (first > opener && state->text[first - 1] == '\\') first--;
    return (at - first) % 2 == 1;
}

/// The bytes of one word that lie within quotes, or after a fault.
static uint64_t quoted_bits(uint64_t quotes, ptrdiff_t base, quoting *state, dsh_split *split) {
    uint64_t inside = split->open_quote < 0 ? 0 : ~0ull;
    for (; quotes; quotes &= quotes - 1) {
        int bit = __builtin_ctzll(quotes);
        ptrdiff_t at = base + bit;
        if (at == state->doubled) continue;
        if (split->open_quote < 0) {
            if (!starts_cell(state, at)) {
                split->has_stray_quote = true;
                continue;
            }
            split->open_quote = at;
        } else if (state->style == dsh_escaped_quotes && is_escaped(state, split->open_quote, at)) {
            continue;
        } else if (at + 1 < state->count && state->text[at + 1] == '"') {
            state->doubled = at + 1;
            continue;
        } else if (may_close(state, split->open_quote, at)) {
            split->open_quote = -1;
        } else {
            split->bad_quote = at;
            break;
        }
        inside ^= ~0ull << bit;
    }
    return inside;
}

/// One bit for each of 64 bytes. `rare` has quotes, backslashes, control characters and what is not ASCII.
typedef struct {
    uint64_t line_feeds, separators, rare;
} marks;

DSH_INLINE marks find_marks(const uint8_t *p, uint8_t separator) {
    return (marks){BITS(p, DSH_IS(v, '\n')), BITS(p, DSH_IS(v, separator)),
                   BITS(p, DSH_OR(DSH_OR(DSH_IS(v, '"'), DSH_IS(v, '\\')), DSH_SIGNED_BELOW(v, 0x20)))};
}

DSH_INLINE dsh_split split_cells(const uint8_t *text, ptrdiff_t count, uint8_t separator, dsh_quoting style, uint32_t *cell_ends, uint32_t *row_ends,
                                 marks (*find)(const uint8_t *, uint8_t)) {
    dsh_split split = {.open_quote = -1, .bad_quote = -1};
    quoting state = {text, count, separator, style, -1};
    ptrdiff_t cells = 0, rows = 0;
    uint64_t after_return = 0;
    for (ptrdiff_t base = 0; base < count && split.bad_quote < 0; base += 64) {
        const uint8_t *p = text + base;
        uint64_t valid = count - base >= 64 ? ~0ull : (1ull << (count - base)) - 1;
        marks found = find(p, separator);
        uint64_t line_ends = found.line_feeds & valid, separators = found.separators & valid;
        uint64_t rare = found.rare & valid & ~(line_ends | separators);
        line_ends &= ~after_return;
        after_return = 0;
        if (rare || split.open_quote >= 0) {
            uint64_t returns = BITS(p, DSH_IS(v, '\r')) & valid, odd = BITS(p, DSH_SIGNED_BELOW(v, 1)) & valid;
            split.needs_check |= odd != 0;
            split.needs_escapes |= (rare & ~(returns | odd)) != 0;
            uint64_t quotes = style == dsh_no_quoting ? 0 : BITS(p, DSH_IS(v, '"')) & valid;
            uint64_t outside = ~quoted_bits(quotes, base, &state, &split);
            line_ends = ((line_ends & ~(returns << 1)) | returns) & outside;
            separators &= outside;
            after_return = returns >> 63;
        }
        uint64_t ends = line_ends | separators;
        for (; line_ends; line_ends &= line_ends - 1) {
            row_ends[rows++] = (uint32_t)(cells + __builtin_popcountll(ends & (line_ends ^ (line_ends - 1))));
        }
        // Writing a few too many costs less than a branch for each.
        uint32_t *out = cell_ends + cells;
        cells += __builtin_popcountll(ends);
        for (; ends; out += 12) {
            _Pragma("unroll") for (int index = 0; index < 12; index++) {
                out[index] = (uint32_t)(base + (ends ? __builtin_ctzll(ends) : 64));
                ends &= ends - 1;
            }
        }
    }
    split.row_count = rows;
    return split;
}

#if defined(__x86_64__) && !defined(DSH_NO_VECTORS)
#include <immintrin.h>
#define WIDE __attribute__((target("avx2,bmi,popcnt")))

WIDE static inline marks find_marks_widely(const uint8_t *p, uint8_t separator) {
    marks found = {0, 0, 0};
    _Pragma("unroll") for (int at = 0; at < 64; at += 32) {
        __m256i v = _mm256_loadu_si256((const __m256i *)(p + at));
#define WHERE(test) (uint64_t)(uint32_t) _mm256_movemask_epi8(test) << at
#define IS(byte) _mm256_cmpeq_epi8(v, _mm256_set1_epi8(byte))
        found.line_feeds |= WHERE(IS('\n'));
        found.separators |= WHERE(IS(separator));
        found.rare |= WHERE(_mm256_or_si256(_mm256_or_si256(IS('"'), IS('\\')), _mm256_cmpgt_epi8(_mm256_set1_epi8(0x20), v)));
    }
    return found;
}

WIDE static dsh_split split_widely(const uint8_t *text, ptrdiff_t count, uint8_t separator, dsh_quoting style, uint32_t *cell_ends, uint32_t *row_ends) {
    return split_cells(text, count, separator, style, cell_ends, row_ends, find_marks_widely);
}
#endif

dsh_split dsh_split_cells(const uint8_t *text, ptrdiff_t count, uint8_t separator, dsh_quoting style, uint32_t *cell_ends, uint32_t *row_ends) {
#if defined(__x86_64__) && !defined(DSH_NO_VECTORS)
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi")) {
        return split_widely(text, count, separator, style, cell_ends, row_ends);
    }
#endif
    return split_cells(text, count, separator, style, cell_ends, row_ends, find_marks);
}

ptrdiff_t dsh_count_line_feeds(const uint8_t *text, ptrdiff_t count) {
    ptrdiff_t found = 0, done = 0;
    for (; done + 128 <= count; done += 128) {
        uint8_t some = 0;
        for (int index = 0; index < 128; index++) some += text[done + index] == '\n';
        found += some;
    }
    for (; done < count; done++) found += text[done] == '\n';
    return found;
}
