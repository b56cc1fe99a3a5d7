// Small functions with narrow arithmetic, and the oddities that measuring them has to cope with.
int printf(const char *, ...);
typedef unsigned char byte;

#define KEEP __attribute__((noinline))

KEEP static unsigned hash(const byte *text, int length) {
    unsigned h = 5381;
    for (int i = 0; i < length; i++) h = (h * 33) ^ (byte)(text[i] + i);
    return h;
}

KEEP byte blend(byte a, byte b, byte t) { return (a * t + b * (255 - t)) ^ (a & b); }

KEEP int clamp(int x, int low, int high) { return x < low ? low : x > high ? high : x; }

KEEP long mix(long a, long b, long c) { return ((a & b) | (a & c)) + ((a ^ c) ^ a) * 9 + (b - c) + c; }

KEEP int run(const byte *code) {
    static const void *const steps[] = {&&done, &&add, &&twice};
    int value = 1;
    goto *steps[*code++];
add:
    value += (byte)(code[0] + value);
    goto *steps[*code++];
twice:
    value = (short)(value * 2);
    goto *steps[*code++];
done:
    return value;
}

int main(void) {
    static byte code[] = {1, 2, 1, 2, 2, 0};
    for (int i = 0; i < 300; i += 37)
        printf("%u %d %d %ld %d\n", hash(code, i % 7), blend(i, i * 3, i + 9), clamp(i, 40, 200), mix(i, i * i, ~i), run(code));
}
