; A counterexample has the file's names, and shows each value in its own type.

; CHECK: zero: wrong; counterexample:
; CHECK-NEXT: %price = double -0.0
; CHECK-NEXT: @src gives double 0.0
; CHECK-NEXT: @tgt gives double -0.0
define double @src_zero(double nofpclass(nan) %price) {
  %r = fadd double %price, 0.0
  ret double %r
}

define double @tgt_zero(double nofpclass(nan) %price) {
  ret double %price
}

; CHECK: alias: wrong; counterexample:
; CHECK-NEXT: %p = ptr [[AT:0x[0-9a-f]+]], based on object [[N:[0-9]+]]
; CHECK-NEXT: %q = ptr [[AT]], based on object [[N]]
; CHECK: @src gives i8 2
; CHECK-NEXT: @tgt gives i8 1
define i8 @src_alias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @tgt_alias(ptr %p, ptr %q) {
  store i8 1, ptr %p
  store i8 2, ptr %q
  ret i8 1
}

; CHECK: store: wrong; counterexample:
; CHECK: @src leaves 0x01 and @tgt leaves 0x02
define void @src_store(ptr %p) {
  store i8 1, ptr %p
  ret void
}

define void @tgt_store(ptr %p) {
  store i8 2, ptr %p
  ret void
}

; CHECK: third: wrong; counterexample:
; CHECK-NEXT: %n = i8 3
define i1 @src_third(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %done = icmp eq i8 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  %r = icmp eq i8 %next, 3
  ret i1 %r
}

define i1 @tgt_third(i8 %n) {
  ret i1 false
}

; CHECK: exit 1
