; The pair does nothing but drop a cast.

; CHECK-LABEL: @src(
; CHECK-NEXT: ret ptr %p
; CHECK-LABEL: @tgt(
define ptr @src(ptr %p) {
  %q = bitcast ptr %p to ptr
  ret ptr %q
}

define ptr @tgt(ptr %p) {
  ret ptr %p
}
