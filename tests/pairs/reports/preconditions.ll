; Each way to write a precondition becomes a guard.

; CHECK: (urem x:W y:W) => (and x (add y -1))
; CHECK: if ctpop(y) == 1 and
define i8 @src_ctpop(i8 %x, i8 %y) {
  %n = call range(i8 0, 9) i8 @llvm.ctpop.i8(i8 %y)
  %one = icmp eq i8 %n, 1
  call void @llvm.assume(i1 %one)
  %r = urem i8 %x, %y
  ret i8 %r
}

define i8 @tgt_ctpop(i8 %x, i8 %y) {
  %m = add i8 %y, -1
  %r = and i8 %x, %m
  ret i8 %r
}

; CHECK: (add nsw (add nsw x:W C1:W) C2:W) => (add nsw x {C1 + C2})
; CHECK: if not sadd.overflows(C1, C2) and
define i8 @src_overflow(i8 %x, i8 %C1, i8 %C2) {
  %pair = call { i8, i1 } @llvm.sadd.with.overflow.i8(i8 %C1, i8 %C2)
  %over = extractvalue { i8, i1 } %pair, 1
  %fits = xor i1 %over, true
  call void @llvm.assume(i1 %fits)
  %a = add nsw i8 %x, %C1
  %r = add nsw i8 %a, %C2
  ret i8 %r
}

define i8 @tgt_overflow(i8 %x, i8 %C1, i8 %C2) {
  %sum = add i8 %C1, %C2
  %r = add nsw i8 %x, %sum
  ret i8 %r
}

; CHECK: (and x:W 3) => x
; CHECK: if x < 4 and
define i8 @src_branch(i8 %x) {
  %small = icmp ult i8 %x, 4
  br i1 %small, label %then, label %else
then:
  %r = and i8 %x, 3
  ret i8 %r
else:
  ret i8 0
}

define i8 @tgt_branch(i8 %x) {
  %small = icmp ult i8 %x, 4
  br i1 %small, label %then, label %else
then:
  ret i8 %x
else:
  ret i8 0
}

; CHECK: (sext:W x:N) => (zext:W nneg x)
; CHECK: if x <= 99 and
; CHECK: the noundef on %x is not needed
define i16 @src_range(i8 noundef range(i8 0, 100) %x) {
  %s = sext i8 %x to i16
  ret i16 %s
}

define i16 @tgt_range(i8 noundef range(i8 0, 100) %x) {
  %z = zext nneg i8 %x to i16
  ret i16 %z
}

; CHECK: (lshr x:W 4) => 0
; CHECK: if not x >= 16 and
define i8 @src_unreachable(i8 %x) {
  %big = icmp uge i8 %x, 16
  br i1 %big, label %never, label %go
never:
  unreachable
go:
  %r = lshr i8 %x, 4
  ret i8 %r
}

define i8 @tgt_unreachable(i8 %x) {
  ret i8 0
}

; CHECK: (icmp ult x:W C1:W) => (icmp ule x {C1 - 1})
define i1 @src_equation(i8 %x, i8 %C1, i8 %C2) {
  %next = add nuw i8 %C2, 1
  %is = icmp eq i8 %C1, %next
  call void @llvm.assume(i1 %is)
  %r = icmp ult i8 %x, %C1
  ret i1 %r
}

define i1 @tgt_equation(i8 %x, i8 %C1, i8 %C2) {
  %r = icmp ule i8 %x, %C2
  ret i1 %r
}

; CHECK: exit 0
