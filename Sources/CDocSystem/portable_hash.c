// XXH3 with its default key, from its specification, for builds that have no xxHash. Stored formats hold its values.
#include "CDocSystem.h"

#ifndef USES_SYSTEM_LIBRARIES

#include <stdlib.h>
#include <string.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "words are read in the machine's order");

typedef const uint8_t *bytes;
typedef dsh_digest_value pair;

static const uint64_t key_words[24] = {
    0xBE4BA423396CFEB8, 0x1CAD21F72C81017C, 0xDB979083E96DD4DE, 0x1F67B3B7A4A44072,
    0x78E5C0CC4EE679CB, 0x2172FFCC7DD05A82, 0x8E2443F7744608B8, 0x4C263A81E69035E0,
    0xCB00C391BB52283C, 0xA32E531B8B65D088, 0x4EF90DA297486471, 0xD8ACDEA946EF1938,
    0x3F349CE33F76FAA8, 0x1D4F0BC7C7BBDCF9, 0x3159B4CD4BE0518A, 0x647378D9C97E9FC8,
    0xC3EBD33483ACC5EA, 0xEB6313FAFFA081C5, 0x49DAF0B751DD0D17, 0x9E68D429265516D3,
    0xFCA1477D58BE162B, 0xCE31D07AD1B8F88F, 0x280416958F3ACB45, 0x7E404BBBCAFBD7AF,
};
#define KEY ((bytes)key_words)

static const uint64_t SMALL1 = 0x9E3779B1, SMALL2 = 0x85EBCA77, SMALL3 = 0xC2B2AE3D;
static const uint64_t LARGE1 = 0x9E3779B185EBCA87, LARGE2 = 0xC2B2AE3D27D4EB4F, LARGE3 = 0x165667B19E3779F9,
                      LARGE4 = 0x85EBCA77C2B2AE63, LARGE5 = 0x27D4EB2F165667C5;
static const uint64_t MIX1 = 0x165667919E3779F9, MIX2 = 0x9FB21C651E98DF25;

enum { STRIPE = 64, BLOCK = 16 * STRIPE, LONGEST_SHORT = 240 };

static uint64_t word(bytes at) {
    uint64_t value;
    memcpy(&value, at, 8);
    return value;
}

static uint64_t half_word(bytes at) {
    uint32_t value;
    memcpy(&value, at, 4);
    return value;
}

static pair product(uint64_t left, uint64_t right) {
    unsigned __int128 whole = (unsigned __int128)left * right;
    return (pair){.high = (uint64_t)(whole >> 64), .low = (uint64_t)whole};
}

static uint64_t folded(uint64_t left, uint64_t right) {
    pair whole = product(left, right);
    return whole.high ^ whole.low;
}

static uint64_t two_keys(int offset) { return word(KEY + offset) ^ word(KEY + offset + 8); }

static uint64_t spread(uint64_t value) {
    value = (value ^ value >> 37) * MIX1;
    return value ^ value >> 32;
}

static uint64_t spread_widely(uint64_t value) {
    value = (value ^ value >> 33) * LARGE2;
    value = (value ^ value >> 29) * LARGE3;
    return value ^ value >> 32;
}

static uint64_t mixed(bytes text, size_t offset) {
    return folded(word(text) ^ word(KEY + offset), word(text + 8) ^ word(KEY + offset + 8));
}

// Up to 240 bytes

static uint32_t tiny(bytes text, size_t count) {
    return text[count - 1] | (uint32_t)count << 8 | (uint32_t)text[0] << 16 | (uint32_t)text[count / 2] << 24;
}

static uint64_t short_hash(bytes text, size_t count) {
    if (count == 0) return spread_widely(two_keys(56));
    if (count <= 3) return spread_widely(half_word(KEY) ^ half_word(KEY + 4) ^ tiny(text, count));
    if (count <= 8) {
        uint64_t value = two_keys(8) ^ (half_word(text) << 32 | half_word(text + count - 4));
        value = (value ^ __builtin_rotateleft64(value, 49) ^ __builtin_rotateleft64(value, 24)) * MIX2;
        value = (value ^ ((value >> 35) + count)) * MIX2;
        return value ^ value >> 28;
    }
    if (count <= 16) {
        uint64_t first = two_keys(24) ^ word(text), last = two_keys(40) ^ word(text + count - 8);
        return spread(count + __builtin_bswap64(first) + last + folded(first, last));
    }
    uint64_t sum = count * LARGE1;
    if (count <= 128) {
        for (size_t step = 0; step * 32 < count; step++) {
            sum += mixed(text + 16 * step, 32 * step) + mixed(text + count - 16 * (step + 1), 32 * step + 16);
        }
        return spread(sum);
    }
    for (size_t step = 0; step < count / 16; step++) {
        sum += mixed(text + 16 * step, step < 8 ? 16 * step : 16 * (step - 8) + 3);
        if (step == 7) sum = spread(sum);
    }
    return spread(sum + mixed(text + count - 16, 119));
}

static pair absorbing(pair sums, bytes first, bytes second, size_t offset) {
    return (pair){.low = (sums.low + mixed(first, offset)) ^ (word(second) + word(second + 8)),
                  .high = (sums.high + mixed(second, offset + 16)) ^ (word(first) + word(first + 8))};
}

static pair short_digest(bytes text, size_t count) {
    if (count == 0) return (pair){.low = spread_widely(two_keys(64)), .high = spread_widely(two_keys(80))};
    if (count <= 3) {
        uint32_t turned = __builtin_rotateleft32(__builtin_bswap32(tiny(text, count)), 13);
        return (pair){.low = short_hash(text, count),
                      .high = spread_widely(half_word(KEY + 8) ^ half_word(KEY + 12) ^ turned)};
    }
    if (count <= 8) {
        pair value = product(two_keys(16) ^ (half_word(text) | half_word(text + count - 4) << 32), LARGE1 + (count << 2));
        uint64_t high = value.high + (value.low << 1), low = value.low ^ high >> 3;
        low = (low ^ low >> 35) * MIX2;
        return (pair){.low = low ^ low >> 28, .high = spread(high)};
    }
    if (count <= 16) {
        uint64_t last = word(text + count - 8), keyed = two_keys(48) ^ last;
        pair value = product(two_keys(32) ^ word(text) ^ last, LARGE1);
        uint64_t high = value.high + keyed + (uint32_t)keyed * (SMALL2 - 1);
        value = product((value.low + ((uint64_t)(count - 1) << 54)) ^ __builtin_bswap64(high), LARGE2);
        return (pair){.low = spread(value.low), .high = spread(value.high + high * LARGE2)};
    }
    pair sums = {.low = count * LARGE1};
    if (count <= 128) {
        for (size_t step = (count + 31) / 32; step-- > 0;) {
            sums = absorbing(sums, text + 16 * step, text + count - 16 * (step + 1), 32 * step);
        }
    } else {
        for (size_t step = 0; step < count / 32; step++) {
            sums = absorbing(sums, text + 32 * step, text + 32 * step + 16, step < 4 ? 32 * step : 32 * (step - 4) + 3);
            if (step == 3) sums = (pair){.low = spread(sums.low), .high = spread(sums.high)};
        }
        sums = absorbing(sums, text + count - 16, text + count - 32, 103);
    }
    return (pair){.low = spread(sums.low + sums.high),
                  .high = 0 - spread(sums.low * LARGE1 + sums.high * LARGE4 + count * LARGE2)};
}

// Longer texts

struct dsh_digest {
    uint64_t lanes[8], total;
    size_t held;
    // The end of the block before, and then the block that is being filled. It is taken in once more text follows.
    uint8_t text[STRIPE + BLOCK];
};

static void add_stripe(uint64_t *lanes, bytes stripe, size_t offset) {
    for (int lane = 0; lane < 8; lane++) {
        uint64_t plain = word(stripe + 8 * lane), keyed = plain ^ word(KEY + offset + 8 * lane);
        lanes[lane ^ 1] += plain;
        lanes[lane] += (uint32_t)keyed * (keyed >> 32);
    }
}

static uint64_t merged(const uint64_t *lanes, uint64_t sum, size_t offset) {
    for (int lane = 0; lane < 8; lane += 2) sum += mixed((bytes)(lanes + lane), offset + 8 * lane);
    return spread(sum);
}

static dsh_digest started(void) {
    return (dsh_digest){.lanes = {SMALL3, LARGE1, LARGE2, LARGE3, LARGE4, SMALL2, LARGE5, SMALL1}};
}

dsh_digest *dsh_digest_create(void) {
    dsh_digest *digest = malloc(sizeof *digest);
    if (!digest) abort();
    *digest = started();
    return digest;
}

void dsh_digest_add(dsh_digest *digest, const void *text, size_t count) {
    uint8_t *block = digest->text + STRIPE;
    for (size_t done = 0; done < count;) {
        if (digest->held == BLOCK) {
            for (int stripe = 0; stripe < 16; stripe++) add_stripe(digest->lanes, block + STRIPE * stripe, 8 * stripe);
            for (int lane = 0; lane < 8; lane++) {
                digest->lanes[lane] = (digest->lanes[lane] ^ digest->lanes[lane] >> 47 ^ key_words[16 + lane]) * SMALL1;
            }
            memcpy(digest->text, block + BLOCK - STRIPE, STRIPE);
            digest->held = 0;
        }
        size_t part = count - done < BLOCK - digest->held ? count - done : BLOCK - digest->held;
        memcpy(block + digest->held, (bytes)text + done, part);
        digest->held += part, digest->total += part, done += part;
    }
}

dsh_digest_value dsh_digest_result(const dsh_digest *digest) {
    bytes block = digest->text + STRIPE;
    if (digest->total <= LONGEST_SHORT) return short_digest(block, digest->held);
    uint64_t lanes[8];
    memcpy(lanes, digest->lanes, sizeof lanes);
    for (size_t stripe = 0; stripe < (digest->held - 1) / STRIPE; stripe++) add_stripe(lanes, block + STRIPE * stripe, 8 * stripe);
    add_stripe(lanes, block + digest->held - STRIPE, 121);
    return (pair){.low = merged(lanes, digest->total * LARGE1, 11), .high = merged(lanes, ~(digest->total * LARGE2), 117)};
}

void dsh_digest_destroy(dsh_digest *digest) { free(digest); }

uint64_t dsh_hash(const void *text, size_t count) {
    if (count <= LONGEST_SHORT) return short_hash(text, count);
    dsh_digest digest = started();
    dsh_digest_add(&digest, text, count);
    return dsh_digest_result(&digest).low;
}

#endif
