; None of these can be judged.

; CHECK: store: cannot be a rule: @src allocates or stores to memory
define i8 @src_store(ptr %p) {
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @tgt_store(ptr %p) {
  store i8 1, ptr %p
  ret i8 1
}

; CHECK: loop: cannot be a rule: @src has a loop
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

; CHECK: call: cannot be a rule: the `call @effect` is not made alike on both sides
define i8 @src_call(i8 %x) {
  call void @effect(i8 %x)
  ret i8 %x
}

define i8 @tgt_call(i8 %x) {
  ret i8 %x
}

declare void @effect(i8)

; CHECK: new: cannot be a rule: the `fneg` in @tgt is not modelled
define float @src_new(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

define float @tgt_new(float %x) {
  %r = fneg float %x
  ret float %r
}

; CHECK: fcmp: cannot be a rule: it may hold as written, but a rule takes the `fcmp` for any value
define i1 @src_fcmp(float %x) {
  %r = fcmp olt float %x, %x
  ret i1 %r
}

define i1 @tgt_fcmp(float %x) {
  ret i1 false
}

; CHECK: exit 1
