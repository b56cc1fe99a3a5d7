define i8 @f(i8 %x) {
  %r = add exact i8 %x, 1
  ret i8 %r
}
