define i32 @src(i32 %a, i32 %b, i32 %c) {
  %ab = add i32 %a, %b
  %r = add i32 %ab, %c
  ret i32 %r
}

define i32 @tgt(i32 %a, i32 %b, i32 %c) {
  %cb = add i32 %c, %b
  %r = add i32 %cb, %a
  ret i32 %r
}
