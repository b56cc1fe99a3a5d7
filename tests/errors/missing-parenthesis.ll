define void @f(i8 %x) {
  call void @f(i8 %x
  ret void
}
