define i1 @f(i8 %x) {
  %r = icmp lt i8 %x, 1
  ret i1 %r
}
