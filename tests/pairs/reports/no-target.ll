; A source needs its target.

; CHECK: no-target.ll:4:1: there is no @tgt_x
define i8 @src_x(i8 %x) {
  ret i8 %x
}

; CHECK: exit 1
