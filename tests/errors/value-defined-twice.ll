define i8 @f(i8 %x) {
  %r = add i8 %x, 1
  %r = add i8 %x, 2
  ret i8 %r
}
