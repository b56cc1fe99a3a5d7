; What the C++ of careful.rules has to heed, beyond what its own tests have.

declare void @use(i8)

; CHECK-LABEL: @poison_lane(
; CHECK-NEXT: ret <2 x i1> splat (i1 true)
define <2 x i1> @poison_lane(<2 x i8> %x) {
  %a = and <2 x i8> %x, <i8 3, i8 poison>
  %r = icmp ult <2 x i8> %a, splat (i8 4)
  ret <2 x i1> %r
}

; CHECK-LABEL: @undef_lane(
; CHECK: icmp
define <2 x i1> @undef_lane(<2 x i8> %x) {
  %a = and <2 x i8> %x, <i8 3, i8 undef>
  %r = icmp ult <2 x i8> %a, splat (i8 4)
  ret <2 x i1> %r
}

; No rule is tested at this width.
; CHECK-LABEL: @too_wide(
; CHECK: icmp
define i1 @too_wide(i256 %x) {
  %a = and i256 %x, 3
  %r = icmp ult i256 %a, 4
  ret i1 %r
}

; CHECK-LABEL: @branch(
; CHECK: %a = udiv
; CHECK: %b = sdiv
define i8 @branch(i8 %x) {
  %c = icmp ult i8 %x, 16
  br i1 %c, label %small, label %large
small:
  %a = sdiv i8 %x, 3
  ret i8 %a
large:
  %b = sdiv i8 %x, 3
  ret i8 %b
}

; The call may never return.
; CHECK-LABEL: @late_assumption(
; CHECK-NEXT: sdiv
define i8 @late_assumption(i8 %x) {
  %r = sdiv i8 %x, 3
  call void @use(i8 %r)
  %c = icmp ult i8 %x, 16
  call void @llvm.assume(i1 %c)
  ret i8 %r
}

; CHECK-LABEL: @may_be_undef(
; CHECK-NEXT: %a = shl i8 %x, 1
; CHECK-NEXT: %b = add i8 %y, %y
define i8 @may_be_undef(i8 %x, i8 noundef %y) {
  %a = shl i8 %x, 1
  %b = shl i8 %y, 1
  %r = xor i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @flags_go(
; CHECK-NEXT: add i8 %y, %z
; CHECK-NEXT: mul i8 %x,
define i8 @flags_go(i8 %x, i8 %y, i8 %z) {
  %a = mul nsw i8 %y, %x
  %b = mul nsw i8 %x, %z
  %r = add nsw i8 %a, %b
  ret i8 %r
}

; CHECK-LABEL: @flushes_subnormals(
; CHECK-NEXT: fmul
define float @flushes_subnormals(float %x) "denormal-fp-math"="preserve-sign,preserve-sign" {
  %r = fmul float %x, 1.0
  ret float %r
}
