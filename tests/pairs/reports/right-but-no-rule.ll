; These hold as written, and a rule cannot say them.

; CHECK: proved as written
; CHECK: nothing to match
define i8 @src1(i8 %0) {
  ret i8 %0
}

define i8 @tgt1(i8 %0) {
  %2 = and i8 %0, %0
  ret i8 %2
}

; CHECK: proved as written
; CHECK: the matched `freeze` gives
define i8 @src_freeze(i8 %x) {
  %s = add nsw i8 %x, 1
  %f = freeze i8 %s
  ret i8 %f
}

define i8 @tgt_freeze(i8 %x) {
  %f = freeze i8 %x
  %s = add i8 %f, 1
  ret i8 %s
}

; CHECK: exit 0
