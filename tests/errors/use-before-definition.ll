define i8 @f(i8 %x) {
  %r = add i8 %s, 1
  %s = add i8 %r, 2
  ret i8 %r
}
