; A rule about floats, which holds for each kind.

; CHECK-LABEL: @src(
; CHECK-NEXT: fdiv float %x, %y
; CHECK-NEXT: ret
; CHECK-LABEL: @tgt(
define float @src(float %x, float %y) {
  %a = fneg float %x
  %b = fneg float %y
  %r = fdiv float %a, %b
  ret float %r
}

define float @tgt(float %x, float %y) {
  %r = fdiv float %x, %y
  ret float %r
}
