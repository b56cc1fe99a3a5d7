; CHECK: printed-by-alive2.ll:9:1: this is what Alive2 prints
; CHECK: exit 1

define i8 @src(i8 %x) {
#0:
  %r = add i8 %x, 0
  ret i8 %r
}
=>
define i8 @tgt(i8 %x) {
#0:
  ret i8 %x
}
