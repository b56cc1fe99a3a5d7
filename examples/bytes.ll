; What a C compiler makes of two small functions before it optimizes: all arithmetic is in `int`.
target triple = "x86_64-unknown-linux-gnu"

; unsigned char checksum(unsigned char a, unsigned char b) { return (a + b) ^ 0x5a; }
define i8 @checksum(i8 %a, i8 %b) {
  %a.wide = zext i8 %a to i32
  %b.wide = zext i8 %b to i32
  %sum = add nsw i32 %a.wide, %b.wide
  %mixed = xor i32 %sum, 90
  %result = trunc i32 %mixed to i8
  ret i8 %result
}

; _Bool is_small(unsigned char x) { return (x & 15) + 1 < 100; }
define i1 @is_small(i8 %x) {
  %x.wide = zext i8 %x to i32
  %low = and i32 %x.wide, 15
  %next = add nsw i32 %low, 1
  %result = icmp slt i32 %next, 100
  ret i1 %result
}
