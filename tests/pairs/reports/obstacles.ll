; These can be judged, but not made into rules.

; CHECK: store: proved as written
define i8 @src_store(ptr %p) {
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @tgt_store(ptr %p) {
  store i8 1, ptr %p
  ret i8 1
}

; CHECK: loop: proved as written, for runs that go through each loop at most 8 times
define i8 @src_loop(i1 %c) {
  br label %again
again:
  br i1 %c, label %again, label %out
out:
  ret i8 0
}

define i8 @tgt_loop(i1 %c) {
  ret i8 0
}

; CHECK: new: proved as written
define float @src_new(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

define float @tgt_new(float %x) {
  %r = fneg float %x
  ret float %r
}

; CHECK: fcmp: proved as written
define i1 @src_fcmp(float %x) {
  %r = fcmp olt float %x, %x
  ret i1 %r
}

define i1 @tgt_fcmp(float %x) {
  ret i1 false
}

; CHECK: exit 0
