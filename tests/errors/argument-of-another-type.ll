declare void @g(i8, ...)

define void @f() {
  call void (i8, ...) @g(i32 1)
  ret void
}
