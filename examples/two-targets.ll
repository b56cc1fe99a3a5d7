define i1 @below(i8 zeroext %a, i8 zeroext %b, i8 zeroext %limit) {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %mixed = xor i32 %x, %y
  %byte = trunc i32 %mixed to i8
  %r = icmp ult i8 %byte, %limit
  ret i1 %r
}
