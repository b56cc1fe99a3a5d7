// A small packet decoder, which the manual takes as real code.

#include <stddef.h>
#include <stdint.h>

enum { MODULUS = 65521, HEADER = 4, ESCAPE = 0x7d };

struct decoder {
    const uint8_t *next, *end;
    uint32_t sum, window;
    int escaped, strict, errors;
};

uint32_t add_checksums(uint32_t first, uint32_t second) {
    uint32_t sum = (first & 0xffff) + (second & 0xffff) + MODULUS - 1;
    if (sum >= MODULUS) sum -= MODULUS;
    if (sum >= MODULUS) sum -= MODULUS;
    return sum;
}

// The place in a ring of `size` slots that comes `steps` after `place`.
unsigned advance(uint8_t place, uint8_t steps) {
    unsigned next = (place & 63) + (steps & 63);
    return next > 63 ? next - 64 : next;
}

int hex_digit(int c) {
    if (c >= '0' && c <= '9') return c - '0';
    if (c >= 'a' && c <= 'f') return c - 'a' + 10;
    return -1;
}

int is_reserved(unsigned kind, unsigned length) {
    return (kind & 0xf0) == 0x30 && (kind & 0x0c) != 0 && length < HEADER;
}

size_t decode(struct decoder *d, uint8_t *out, size_t room) {
    size_t length = 0;
    while (d->next < d->end && length < room) {
        uint8_t byte = *d->next++;
        int escaped = d->escaped, strict = d->strict;
        if (byte == ESCAPE && !escaped) {
            d->escaped = 1;
            continue;
        }
        if (escaped) byte ^= 0x20;
        if (strict && (byte < 0x20 || length > d->window)) d->errors++;
        d->escaped = 0;
        d->sum = add_checksums(d->sum, byte);
        out[length++] = byte;
    }
    return length;
}

int accepts(const struct decoder *d, size_t length) {
    int errors = d->errors, strict = d->strict;
    return length >= HEADER && (errors == 0 || !strict);
}
