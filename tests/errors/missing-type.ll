define i8 @f(i8 %x) {
  %r = zext i8 %x to
  ret i8 %r
}
