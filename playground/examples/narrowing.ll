; C computes on bytes in `int`. Only the low byte is used, so the casts can go.
target triple = "x86_64-unknown-linux-gnu"

define i8 @mix(i8 %a, i8 %b) {
  %a.wide = zext i8 %a to i32
  %b.wide = zext i8 %b to i32
  %sum = add nsw i32 %a.wide, %b.wide
  %mixed = xor i32 %sum, 90
  %result = trunc i32 %mixed to i8
  ret i8 %result
}
