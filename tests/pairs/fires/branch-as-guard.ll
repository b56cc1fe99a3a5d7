; The branch is the guard, although @tgt has it the other way round.

; CHECK-LABEL: @src(
; CHECK-NOT: urem
; CHECK: ret i8 %x
; CHECK-LABEL: @tgt(
define i8 @src(i8 %x) {
  %small = icmp ult i8 %x, 9
  br i1 %small, label %then, label %else
then:
  %r = urem i8 %x, 11
  ret i8 %r
else:
  ret i8 0
}

define i8 @tgt(i8 %x) {
  %large = icmp ugt i8 %x, 8
  br i1 %large, label %else, label %then
then:
  ret i8 %x
else:
  ret i8 0
}
