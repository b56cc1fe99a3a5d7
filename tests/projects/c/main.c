#include <stdio.h>

#include "adler.h"

int main(void) {
    char text[100];
    printf("%08x\n", adler(text, fread(text, 1, sizeof text, stdin)));
}
