; `llvm.canonicalize` has to conserve the payload of a NaN, so unlike other arithmetic it cannot give the preferred NaN.
; ARGS: --cost size
; THEN: verify

; CHECK-LABEL: define float @f(
; CHECK-NOT: float 0x7FF8000000000000
target triple = "x86_64-unknown-linux-gnu"
define float @f(float %x) {
  %is_nan = fcmp uno float %x, 0.0
  br i1 %is_nan, label %nan, label %number
nan:
  %quiet = call float @llvm.canonicalize.f32(float %x)
  ret float %quiet
number:
  ret float %x
}
