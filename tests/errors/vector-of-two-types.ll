define void @f() {
  %p = alloca <2 x i8 i16>
  ret void
}
