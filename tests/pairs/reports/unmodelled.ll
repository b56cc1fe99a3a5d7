; What is not modelled gives no verdict and no counterexample, whether the pair is right or not.

; CHECK-NOT: counterexample
; CHECK: cosine: no verdict: the prover does not model what @llvm.cos.f32 computes
define float @src_cosine(float %x) {
  %n = fneg float %x
  %r = call float @llvm.cos.f32(float %n)
  ret float %r
}

define float @tgt_cosine(float %x) {
  %r = call float @llvm.cos.f32(float %x)
  ret float %r
}

; CHECK-NOT: counterexample
; CHECK: wide: no verdict: the prover does not model the type i256
define i256 @src_wide(i256 %x) {
  %r = add i256 %x, 1
  ret i256 %r
}

define i256 @tgt_wide(i256 %x) {
  ret i256 %x
}

; CHECK-NOT: counterexample
; CHECK: noalias: no verdict: the prover does not model `noalias` on argument 1
define i8 @src_noalias(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @tgt_noalias(ptr noalias %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

; Alive2 takes this, and by the Language Reference the result is +0.
; CHECK-NOT: counterexample
; CHECK: zeros: no verdict: {{.*}} on which LLVM and Alive2 differ
define half @src_zeros() {
  %r = call half @llvm.maxnum.f16(half 0.0, half -0.0)
  ret half %r
}

define half @tgt_zeros() {
  ret half -0.0
}

; This holds by the Language Reference, and Alive2 refutes it.
; CHECK: order: no verdict: {{.*}} on which LLVM and Alive2 differ
define half @src_order() {
  ret half 0.0
}

define half @tgt_order() {
  %r = call half @llvm.maxnum.f16(half 0.0, half -0.0)
  ret half %r
}

; CHECK: exit 1
