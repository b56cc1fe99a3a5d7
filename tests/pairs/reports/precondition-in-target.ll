; As written, a precondition that only @tgt has adds undefined behaviour.

; CHECK: wrong; counterexample
; CHECK: @tgt has undefined behaviour
; CHECK: --rules takes it as a guard
; CHECK: if x < 4 and
define i8 @src(i8 %x) {
  %r = and i8 %x, 3
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %small = icmp ult i8 %x, 4
  call void @llvm.assume(i1 %small)
  ret i8 %x
}

; CHECK: exit 1
