; The fold is in the condition of a branch, whose successors @tgt exchanges.

; CHECK-LABEL: @src(
; CHECK-NEXT: fcmp u{{lt float %x, -1.0|gt float -1.0.*, %x}}
; CHECK-NEXT: br
; CHECK-LABEL: @tgt(
define i8 @src(float %x) {
  %n = fneg float %x
  %c = fcmp ugt float %n, 1.0
  br i1 %c, label %then, label %else
then:
  ret i8 1
else:
  ret i8 2
}

define i8 @tgt(float %x) {
  %c = fcmp oge float %x, -1.0
  br i1 %c, label %else, label %then
then:
  ret i8 1
else:
  ret i8 2
}
