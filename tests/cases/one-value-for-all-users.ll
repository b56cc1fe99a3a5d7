; Where an instruction may choose its result, no user is rewritten to rely on a choice that another may not see.
; ARGS: --cost size
; THEN: verify
target triple = "x86_64-unknown-linux-gnu"
declare void @use(float)
declare void @use_bit(i1)

; The choice passes through the `fneg`, which has the two users.
; CHECK-LABEL: @shared_after_a_negation(
; CHECK: %bits = bitcast float %n to i32
define i1 @shared_after_a_negation(float %x) {
  %m = call nsz float @llvm.minnum.f32(float %x, float 0.0)
  %n = fneg float %m
  call void @use(float %n)
  %bits = bitcast float %n to i32
  %negative = icmp slt i32 %bits, 0
  ret i1 %negative
}

; A load of what was stored is a second user.
; CHECK-LABEL: @shared_through_memory(
; CHECK: store float %a
; CHECK-NEXT: %n = fneg float %a
define float @shared_through_memory(float %x, float %y, ptr %p) {
  %s = fadd reassoc nsz float %x, %y
  %a = fsub reassoc nsz float %y, %s
  store float %a, ptr %p
  %again = load float, ptr %p
  %n = fneg float %again
  ret float %n
}

; So is a PHI that has two users.
; CHECK-LABEL: @shared_after_a_phi(
; CHECK: join:
; CHECK: call void @use(float %[[VALUE:[a-z0-9.]+]])
; CHECK-NEXT: fneg float %[[VALUE]]
define float @shared_after_a_phi(i1 %c, float %x, float %y) {
entry:
  br i1 %c, label %left, label %right
left:
  call void @use(float %x)
  %a = fmul float %x, 3.0
  br label %join
right:
  call void @use(float %y)
  %b = fmul float %y, 3.0
  br label %join
join:
  %v = phi float [ %a, %left ], [ %b, %right ]
  call void @use(float %v)
  %n = fneg float %v
  ret float %n
}

; A select with `nsz` chooses too.
; CHECK-LABEL: @select_of_zeros(
; CHECK: @llvm.copysign.f32(float 1.000000e+00, float %z)
define float @select_of_zeros(i1 %c, float %x) {
  %abs = call float @llvm.fabs.f32(float %x)
  %z = select nsz i1 %c, float 0.0, float %abs
  call void @use(float %z)
  %sign = call float @llvm.copysign.f32(float 1.0, float %z)
  ret float %sign
}

; With one user, the choice is that user's to make.
; CHECK-LABEL: @one_user(
; CHECK-NEXT: fmul float %x, -3.000000e+00
; CHECK-NEXT: ret float
define float @one_user(float %x) {
  %m = fmul float %x, 3.0
  %n = fneg float %m
  ret float %n
}

; A compare cannot tell which NaN the other user got.
; CHECK-LABEL: @choice_that_no_compare_sees(
; CHECK: fcmp olt float %x, %y
define i1 @choice_that_no_compare_sees(float %x, float %y, ptr %p) {
  %a = fpext float %x to double
  %b = fpext float %y to double
  store volatile double %a, ptr %p
  %c = fcmp olt double %a, %b
  ret i1 %c
}

; The user's own flags allow it to differ.
; CHECK-LABEL: @user_may_regroup(
; CHECK: ret float %x
define float @user_may_regroup(float %x, float %y) {
  %s = fadd reassoc nsz float %x, %y
  call void @use(float %s)
  %d = fsub reassoc nsz float %s, %y
  ret float %d
}

; Duplicates in two branches each make a choice, so the PHI cannot be replaced by a third.
; CHECK-LABEL: @duplicates_in_branches(
; CHECK: join:
; CHECK-NOT: float %x
; CHECK: ret i1
define i1 @duplicates_in_branches(i32 %k, float %x, ptr %p, i32 %y) {
entry:
  switch i32 %k, label %out [ i32 0, label %left
                              i32 1, label %right ]
left:
  %a = call nsz float @llvm.minnum.f32(float %x, float 0.0)
  store float %a, ptr %p
  %a.bits = bitcast float %a to i32
  br label %join
right:
  %b = call nsz float @llvm.minnum.f32(float %x, float 0.0)
  store volatile float %b, ptr %p
  %b.bits = bitcast float %b to i32
  br label %join
join:
  %bits = phi i32 [ %a.bits, %left ], [ %b.bits, %right ]
  %negative = icmp slt i32 %bits, 0
  %zero = sub i32 %y, %y
  store volatile i32 %zero, ptr %p
  ret i1 %negative
out:
  ret i1 false
}

; The sum of the products is never a NaN, but `(x + y) * z` is one for a large sum and a zero.
; CHECK-LABEL: @facts_of_another_grouping(
; CHECK: fcmp uno
define i1 @facts_of_another_grouping(float nofpclass(nan inf nnorm nsub) %x, float nofpclass(nan inf nnorm nsub) %y,
                                     float nofpclass(nan inf nnorm nsub) %z, ptr %p) {
  %a = fmul reassoc nsz float %x, %z
  %b = fmul reassoc nsz float %y, %z
  %sum = fadd reassoc nsz float %a, %b
  store float %sum, ptr %p
  %is_nan = fcmp uno float %sum, 0.0
  ret i1 %is_nan
}

; If the stored NaN is quiet, so is the one that is made from it.
; CHECK-LABEL: @payload_through_arithmetic(
; CHECK: fptrunc
define float @payload_through_arithmetic(float %x, ptr %p) {
  %wide = fpext float %x to double
  store double %wide, ptr %p
  %narrow = fptrunc double %wide to float
  ret float %narrow
}
