define i32 @f(i8 %x) {
  %r = trunc i8 %x to i32
  ret i32 %r
}
