define void @f(i8 %x) {
  %r = add i8 %x, 1
}
