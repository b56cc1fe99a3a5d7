; The rule looks into memory.

; CHECK-LABEL: @src(
; CHECK-NEXT: store
; CHECK-NEXT: bitcast i32 %v to float
; CHECK-NEXT: ret
; CHECK-LABEL: @tgt(
define float @src(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  %l = load float, ptr %p
  %n = fneg float %l
  %r = fneg float %n
  ret float %r
}

define float @tgt(ptr %p, i32 %v) {
  store i32 %v, ptr %p
  %r = bitcast i32 %v to float
  ret float %r
}
