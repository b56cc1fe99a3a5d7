define void @f(ptr %p) {
  call void @f(ptr %p)
  stor i8 1, ptr %p
  ret void
}
