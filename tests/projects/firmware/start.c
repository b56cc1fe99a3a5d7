#include "../c/adler.h"

enum { WRITE_STRING = 0x04, EXIT = 0x18, HAS_FINISHED = 0x20026 };

void call_host(int service, const void *argument);
extern char stack_top[];

static const char *volatile const text = "Wikipedia";
static char line[10];

// Nothing runs constructors but this program's own loop, and only the linker's sections lead there.
extern void (*const constructors[])(void), (*const constructors_end[])(void);
static volatile char line_end = '\n';
[[gnu::constructor]] static void end_line(void) { line[8] = line_end; }

// Only --gc-sections removes it.
[[gnu::used]] int unused(int x) { return x * 77; }

void reset(void) {
    for (void (*const *each)(void) = constructors; each != constructors_end; each++) (*each)();
    unsigned sum = adler(text, 9);
    for (int place = 7; place >= 0; place--, sum >>= 4) line[place] = "0123456789abcdef"[sum & 15];
    call_host(WRITE_STRING, line);
    call_host(EXIT, (void *)HAS_FINISHED);
}

[[gnu::used, gnu::section(".vectors")]] const void *const vectors[] = {stack_top, reset};
