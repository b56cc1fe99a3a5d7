; ARGS: --cost size
; THEN: verify
declare void @take(float)
declare void @take_finite(float nofpclass(nan inf))

; The flags that speak of the result stay on what replaces it.
; CHECK-LABEL: @negations_cancel(
; CHECK-NEXT: fmul fast half %x, %y
; CHECK-NEXT: ret
define half @negations_cancel(half %x, half %y) {
  %a = fneg half %x
  %b = fsub fast half -0.0, %y
  %r = fmul fast half %a, %b
  ret half %r
}

; CHECK-LABEL: @quotient_loses_ninf(
; CHECK-NEXT: fdiv nnan bfloat %x, 0xRC040
define bfloat @quotient_loses_ninf(bfloat %x) {
  %a = fneg bfloat %x
  %r = fdiv nnan ninf bfloat %a, 3.0
  ret bfloat %r
}

; -0 + 0 is +0.
; CHECK-LABEL: @adding_zero_matters(
; CHECK-NEXT: fadd float %x, 0.0
define float @adding_zero_matters(float %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

; A product may be a negative NaN, whatever its factors.
; CHECK-LABEL: @sign_of_a_nan_is_cleared(
; CHECK: fmul
; CHECK-NEXT: %r = call float @llvm.fabs
define float @sign_of_a_nan_is_cleared(float noundef %x) {
  %square = fmul float %x, %x
  %r = call float @llvm.fabs.f32(float %square)
  ret float %r
}

; CHECK-LABEL: @like_terms(
; CHECK-NEXT: fmul reassoc nsz <2 x double> %x, <double 4.0{{0*}}e+00, double 8.0{{0*}}e+00>
; CHECK-NEXT: ret
define <2 x double> @like_terms(<2 x double> %x) {
  %a = fmul reassoc nsz <2 x double> %x, <double 3.0, double 7.0>
  %r = fadd reassoc nsz <2 x double> %x, %a
  ret <2 x double> %r
}

; The inner sum has to round as it is written.
; CHECK-LABEL: @one_flag_is_not_enough(
; CHECK-NEXT: fadd double %x, %y
; CHECK-NEXT: fsub fast
define double @one_flag_is_not_enough(double %x, double %y) {
  %sum = fadd double %x, %y
  %r = fsub fast double %sum, %y
  ret double %r
}

; CHECK-LABEL: @overflowing_constants_stay_apart(
; CHECK-NEXT: fmul fast half
; CHECK-NEXT: fmul fast half
define half @overflowing_constants_stay_apart(half %x) {
  %a = fmul fast half %x, 1000.0
  %r = fmul fast half %a, 1000.0
  ret half %r
}

; CHECK-LABEL: @compares_merge(
; CHECK-NEXT: fcmp uge float %y, %x
; CHECK-NEXT: ret
define i1 @compares_merge(float %x, float %y) {
  %a = fcmp ogt float %y, %x
  %b = fcmp ueq float %x, %y
  %r = select i1 %a, i1 true, i1 %b
  ret i1 %r
}

; CHECK-LABEL: @classes_merge(
; CHECK-NEXT: call i1 @llvm.is.fpclass.f64(double %x, i32 611)
; CHECK-NEXT: ret
define i1 @classes_merge(double %x) {
  %bits = bitcast double %x to i64
  %is_negative_zero = icmp eq i64 %bits, -9223372036854775808
  %is_other = call i1 @llvm.is.fpclass.f64(double %x, i32 579)
  %r = or i1 %is_other, %is_negative_zero
  ret i1 %r
}

; CHECK-LABEL: @promotions_go(
; CHECK-NEXT: fdiv float %x, 1.25
; CHECK-NEXT: ret
define float @promotions_go(float %x) {
  %wide = fpext float %x to double
  %quotient = fdiv double %wide, 1.25
  %r = fptrunc double %quotient to float
  ret float %r
}

; CHECK-LABEL: @inexact_constant_stays_wide(
; CHECK: fmul double
define float @inexact_constant_stays_wide(float %x) {
  %wide = fpext float %x to double
  %product = fmul double %wide, 0.1
  %r = fptrunc double %product to float
  ret float %r
}

; CHECK-LABEL: @compare_of_an_integer(
; CHECK-NEXT: icmp slt i32 %n, 3
; CHECK-NEXT: ret
define i1 @compare_of_an_integer(i32 %n) {
  %x = sitofp i32 %n to float
  %r = fcmp olt float %x, 2.5
  ret i1 %r
}

; CHECK-LABEL: @round_trips(
; CHECK-NEXT: sitofp i32 %long to float
; CHECK-NEXT: fptosi
; CHECK-NEXT: sext i16 %short to i32
define i32 @round_trips(i32 %long, i16 %short) {
  %a = sitofp i32 %long to float
  %rounded = fptosi float %a to i32
  %b = sitofp i16 %short to float
  %whole = call float @llvm.floor.f32(float %b)
  %exact = fptosi float %whole to i32
  %r = xor i32 %rounded, %exact
  ret i32 %r
}

; CHECK-LABEL: @branch_gives_the_sign(
; CHECK: call void @take(float %x)
; CHECK: call void @take(float %unknown)
define void @branch_gives_the_sign(float %x) {
  %is_positive = fcmp ogt float %x, 0.0
  br i1 %is_positive, label %yes, label %no
yes:
  %same = call float @llvm.fabs.f32(float %x)
  call void @take(float %same)
  ret void
no:
  %unknown = call float @llvm.fabs.f32(float %x)
  call void @take(float %unknown)
  ret void
}

; CHECK-LABEL: @only_one_use_ignores_infinity(
; CHECK-NEXT: %s = select
; CHECK-NEXT: call void @take(float %s)
; CHECK-NEXT: [[N:%.*]] = fneg float %x
; CHECK-NEXT: call void @take_finite(float [[N]])
; CHECK-NEXT: ret
define void @only_one_use_ignores_infinity(i1 %c, float %x) {
  %s = select i1 %c, float %x, float 0x7FF0000000000000
  call void @take(float %s)
  %t = select i1 %c, float 0x7FF8000000000000, float %x
  %n = fneg float %t
  call void @take_finite(float %n)
  ret void
}
