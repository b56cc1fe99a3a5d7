; A rule names the field of the intrinsic as an operation.

; CHECK-LABEL: @src(
; CHECK-NEXT: icmp eq i8 %x, -1
; CHECK-NEXT: ret
; CHECK-LABEL: @tgt(
define i1 @src(i8 %x) {
  %pair = call { i8, i1 } @llvm.uadd.with.overflow.i8(i8 %x, i8 1)
  %r = extractvalue { i8, i1 } %pair, 1
  ret i1 %r
}

define i1 @tgt(i8 %x) {
  %r = icmp eq i8 %x, -1
  ret i1 %r
}
