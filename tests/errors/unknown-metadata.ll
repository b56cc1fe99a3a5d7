define void @f(ptr %p) {
  store i8 0, ptr %p, !note !0
  store i8 0, ptr %p, !note !1
  ret void
}

!0 = !{}
