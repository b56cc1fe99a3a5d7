; Where floats may trap, round in another way or lose their subnormals, their arithmetic stays as it is.
; ARGS: --cost size
; THEN: verify

; CHECK-LABEL: @strict(
; CHECK-NEXT: fmul float %x, 1.0
; CHECK-NEXT: fadd float
; CHECK-NEXT: fpext
; CHECK-NEXT: fmul double
; CHECK-NEXT: fptrunc
; CHECK-NEXT: fcmp ole
; CHECK-NEXT: fcmp oge
; CHECK-NEXT: and i1
; CHECK-NEXT: select
define float @strict(float %x) strictfp {
  %same = fmul float %x, 1.0
  %sum = fadd float 0x36A0000000000000, 0x36A0000000000000
  %wide = fpext float %same to double
  %twice = fmul double %wide, 3.0
  %back = fptrunc double %twice to float
  %low = fcmp ole float %back, 0.0
  %high = fcmp oge float %back, 0.0
  %both = and i1 %low, %high
  %r = select i1 %both, float %sum, float %x
  ret float %r
}

; CHECK-LABEL: @flushing(
; CHECK-NEXT: fmul float %x, 1.0
; CHECK-NEXT: fadd float
; CHECK-NEXT: fpext
; CHECK-NEXT: fmul double
; CHECK-NEXT: fptrunc
; CHECK-NEXT: fcmp ole
; CHECK-NEXT: fcmp oge
; CHECK-NEXT: and i1
; CHECK-NEXT: select
define float @flushing(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %same = fmul float %x, 1.0
  %sum = fadd float 0x36A0000000000000, 0x36A0000000000000
  %wide = fpext float %same to double
  %twice = fmul double %wide, 3.0
  %back = fptrunc double %twice to float
  %low = fcmp ole float %back, 0.0
  %high = fcmp oge float %back, 0.0
  %both = and i1 %low, %high
  %r = select i1 %both, float %sum, float %x
  ret float %r
}

; CHECK-LABEL: @dynamic_for_float(
; CHECK-NEXT: fmul float %x, 1.0
; CHECK-NEXT: fadd float
; CHECK-NEXT: fpext
; CHECK-NEXT: fmul double
; CHECK-NEXT: fptrunc
; CHECK-NEXT: fcmp ole
; CHECK-NEXT: fcmp oge
; CHECK-NEXT: and i1
; CHECK-NEXT: select
define float @dynamic_for_float(float %x) "denormal-fp-math-f32"="dynamic,ieee" {
  %same = fmul float %x, 1.0
  %sum = fadd float 0x36A0000000000000, 0x36A0000000000000
  %wide = fpext float %same to double
  %twice = fmul double %wide, 3.0
  %back = fptrunc double %twice to float
  %low = fcmp ole float %back, 0.0
  %high = fcmp oge float %back, 0.0
  %both = and i1 %low, %high
  %r = select i1 %both, float %sum, float %x
  ret float %r
}

; CHECK-LABEL: @usual(
; CHECK-NEXT: fmul float %x, 3.0
; CHECK-NEXT: fcmp oeq
; CHECK-NEXT: select i1 {{.*}}, float 0x36B0000000000000, float %x
define float @usual(float %x) "denormal-fp-math"="ieee,ieee" {
  %same = fmul float %x, 1.0
  %sum = fadd float 0x36A0000000000000, 0x36A0000000000000
  %wide = fpext float %same to double
  %twice = fmul double %wide, 3.0
  %back = fptrunc double %twice to float
  %low = fcmp ole float %back, 0.0
  %high = fcmp oge float %back, 0.0
  %both = and i1 %low, %high
  %r = select i1 %both, float %sum, float %x
  ret float %r
}

; A subnormal compares equal to zero here, so the branch does not show that the bits are those of a zero.
; CHECK-LABEL: @branch_when_flushing(
; CHECK: call i1 @llvm.is.fpclass
define i1 @branch_when_flushing(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %is_zero = fcmp oeq float %x, 0.0
  br i1 %is_zero, label %yes, label %no
yes:
  %is_subnormal = call i1 @llvm.is.fpclass.f32(float %x, i32 144)
  ret i1 %is_subnormal
no:
  ret i1 false
}
