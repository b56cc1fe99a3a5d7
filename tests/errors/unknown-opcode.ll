define i8 @f(i8 %x) {
  %r = plus i8 %x, 1
  ret i8 %r
}
