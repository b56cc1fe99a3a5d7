define void @f() {
  %p = alloca %pair
  ret void
}
