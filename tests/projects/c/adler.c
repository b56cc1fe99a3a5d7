#include "adler.h"

unsigned adler(const char *text, unsigned long length) {
    unsigned low = 1, high = 0;
    for (unsigned long i = 0; i < length; i++) {
        low = (low + (unsigned char)text[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}
