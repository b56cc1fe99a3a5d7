#include "../c/adler.h"

static char text[100];

[[clang::export_name("buffer")]] char *buffer(void) { return text; }
[[clang::export_name("checksum")]] unsigned checksum(unsigned long length) { return adler(text, length); }
