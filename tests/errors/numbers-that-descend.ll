define i8 @f(i8 %x) {
  %5 = add i8 %x, 1
  %3 = add i8 %5, 2
  ret i8 %3
}
