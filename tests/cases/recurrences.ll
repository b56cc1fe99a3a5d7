; ARGS: --cost size --rounds 1

declare i1 @more()
declare i32 @next()
declare void @visit(i32)
declare void @visit.wide(i64)

; CHECK-LABEL: @repeated(
; CHECK-NOT: phi
; CHECK: or i32
define i32 @repeated(i32 %s, i32 %y) {
entry:
  br label %loop
loop:
  %p = phi i32 [ %s, %entry ], [ %or, %loop ]
  %or = or i32 %y, %p
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %or
}

; Two ways in and two ways back, and an invariant that a call gives.
; CHECK-LABEL: @several_edges(
; CHECK-NOT: phi
; CHECK: umax
define i32 @several_edges(i32 %s, i1 %c) {
entry:
  %y = call i32 @next()
  br i1 %c, label %side, label %loop
side:
  call void @visit(i32 0)
  br label %loop
loop:
  %p = phi i32 [ %s, %entry ], [ %s, %side ], [ %max, %loop ], [ %max, %again ]
  %max = call i32 @llvm.umax.i32(i32 %p, i32 %y)
  %go = call i1 @more()
  br i1 %go, label %loop, label %again
again:
  %on = call i1 @more()
  br i1 %on, label %loop, label %exit
exit:
  ret i32 %max
}

; CHECK-LABEL: @varies(
; CHECK: phi
define i32 @varies(i32 %s) {
entry:
  br label %loop
loop:
  %p = phi i32 [ %s, %entry ], [ %or, %loop ]
  %y = call i32 @next()
  %or = or i32 %p, %y
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %or
}

; CHECK-LABEL: @merged(
; CHECK: phi
; CHECK-NOT: phi
define void @merged(i32 %t, i32 %n) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 0, %entry ], [ %a.next, %loop ]
  %b = phi i32 [ %t, %entry ], [ %b.next, %loop ]
  call void @visit(i32 %b)
  %a.next = add i32 %a, 3
  %b.next = add nsw i32 %b, 3
  %go = icmp ne i32 %a.next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; %a is poison once it has wrapped, and %b goes on.
; CHECK-LABEL: @poison_stands_for_nothing(
; CHECK-COUNT-2: phi
define i32 @poison_stands_for_nothing(i32 %t) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 0, %entry ], [ %a.next, %loop ]
  %b = phi i32 [ %t, %entry ], [ %b.next, %loop ]
  call void @visit(i32 %b)
  %a.next = add nsw i32 %a, 3
  %b.next = add i32 %b, 3
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret i32 %a.next
}

; CHECK-LABEL: @widened(
; CHECK: phi i64
; CHECK-NOT: i32
; CHECK: ret void
define void @widened() {
entry:
  br label %loop
loop:
  %i = phi i32 [ -5, %entry ], [ %next, %loop ]
  %wide = sext i32 %i to i64
  call void @visit.wide(i64 %wide)
  %next = add nsw i32 %i, 1
  %go = icmp slt i32 %next, 512
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: @follows(
; CHECK: phi
; CHECK-NOT: phi
define void @follows(i32 %base) {
entry:
  br label %loop
loop:
  %sum = phi i32 [ %base, %entry ], [ %sum.next, %loop ]
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  call void @visit(i32 %sum)
  %step = call i32 @next()
  %next = add nuw nsw i32 %i, %step
  %sum.next = add nuw i32 %next, %base
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; What is known of %a rests on its `nsw`, although its step shares the instruction of a duplicate that has no flag.
; CHECK-LABEL: @shared_step(
; CHECK-COUNT-2: phi
define void @shared_step(i32 %t) {
entry:
  br label %loop
loop:
  %a = phi i32 [ 0, %entry ], [ %a.next, %loop ]
  %b = phi i32 [ %t, %entry ], [ %b.next, %loop ]
  call void @visit(i32 %b)
  %plain = add i32 %a, 3
  call void @visit(i32 %plain)
  %a.next = add nsw i32 %a, 3
  %b.next = add i32 %b, 3
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret void
}
