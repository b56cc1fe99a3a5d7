#include <cstdio>

#include "adler.h"

// The result travels in an exception, which needs the unwind tables.
template <typename Sum> [[gnu::noinline]] void finish(Sum sum) { throw sum; }

int main() {
    char text[100];
    try {
        finish(adler(text, std::fread(text, 1, sizeof text, stdin)));
    } catch (unsigned sum) {
        std::printf("%08x\n", sum);
    }
}
