define i8 @f(i32 %x) {
  ret i32 %x
}
