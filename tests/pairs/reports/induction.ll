; Loops are proved for any number of turns. Each pair that is not proved is wrong, but only after more turns than are
; unrolled.

declare void @visit(i8)

; CHECK: induction-bounded: proved as written, by induction
define void @src_bounded(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %small = icmp ult i8 %i, 200
  %shown = select i1 %small, i8 %i, i8 0
  call void @visit(i8 %shown)
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, 100
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

define void @tgt_bounded(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @visit(i8 %i)
  %next = add i8 %i, 1
  %go = icmp ne i8 %next, 100
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; CHECK: induction-down: proved as written, by induction
define void @src_down(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  call void @visit(i8 1)
  %next = add i8 %i, 1
  %go = icmp ne i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

define void @tgt_down(i8 noundef %n) {
entry:
  br label %loop
loop:
  %left = phi i8 [ %n, %entry ], [ %next, %loop ]
  call void @visit(i8 1)
  %next = add i8 %left, -1
  %go = icmp ne i8 %next, 0
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; CHECK: induction-ends: proved as written, by induction
define i8 @src_ends(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %go = icmp ult i8 %i, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %i
}

define i8 @tgt_ends(i8 %n) {
  ret i8 %n
}

; The latches of the target come in another order than those of the source.
; CHECK: induction-kept: proved as written, by induction
define void @src_kept(i1 noundef %a, i1 noundef %b) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %a, label %inner, label %end, !llvm.loop !0
end:
  br i1 %b, label %outer, label %exit
exit:
  ret void
}

define void @tgt_kept(i1 noundef %a, i1 noundef %b) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %leaves = xor i1 %a, true
  br i1 %leaves, label %end, label %again
again:
  br label %inner, !llvm.loop !0
end:
  br i1 %b, label %outer, label %exit
exit:
  ret void
}

; CHECK: induction-endless: undecided
; CHECK-NEXT: induction fails: a loop that only @src has is not known to end
define i8 @src_endless(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 2
  %go = icmp ne i8 %i, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %i
}

define i8 @tgt_endless(i8 %n) {
  ret i8 %n
}

; CHECK: induction-memory: undecided
; CHECK-NEXT: induction fails: no invariant
define i8 @src_memory(ptr %p, i8 noundef %n) {
entry:
  store i8 1, ptr %p
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %old = load i8, ptr %p
  %is.late = icmp eq i8 %i, 20
  %new = select i1 %is.late, i8 2, i8 1
  store i8 %new, ptr %p
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %old
}

define i8 @tgt_memory(ptr %p, i8 noundef %n) {
entry:
  store i8 1, ptr %p
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %is.late = icmp eq i8 %i, 20
  %new = select i1 %is.late, i8 2, i8 1
  store i8 %new, ptr %p
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 1
}

; CHECK: induction-flag: undecided
; CHECK-NEXT: induction fails: no invariant
define i8 @src_flag(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %r = add i8 %i, 1
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %r
}

define i8 @tgt_flag(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %r = add nsw i8 %i, 1
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %r
}

; CHECK: induction-twice: undecided
; CHECK-NEXT: induction fails: it is proved only for arguments that are not `undef`
define i8 @src_twice(i8 %x, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %is.late = icmp eq i8 %i, 20
  %v = select i1 %is.late, i8 %x, i8 0
  %r = shl i8 %v, 1
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %r
}

define i8 @tgt_twice(i8 %x, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %is.late = icmp eq i8 %i, 20
  %v = select i1 %is.late, i8 %x, i8 0
  %r = add i8 %v, %v
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %r
}

; CHECK: induction-constant: undecided
; CHECK-NEXT: induction fails: @tgt carries `undef`
define i8 @src_constant(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = phi i8 [ 0, %entry ], [ %w, %loop ]
  %is.late = icmp eq i8 %i, 20
  %w = select i1 %is.late, i8 undef, i8 %v
  %r = shl i8 %v, 1
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %r
}

define i8 @tgt_constant(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %v = phi i8 [ 0, %entry ], [ %w, %loop ]
  %is.late = icmp eq i8 %i, 20
  %w = select i1 %is.late, i8 undef, i8 %v
  %r = add i8 %v, %v
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %r
}

; CHECK: induction-chosen: undecided
; CHECK-NEXT: induction fails: no invariant
define void @src_chosen(i8 noundef %x, i8 noundef %n) {
entry:
  %big = add nuw i8 %x, 1
  %f = freeze i8 %big
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %is.late = icmp ugt i8 %i, 20
  %v = select i1 %is.late, i8 %f, i8 0
  call void @visit(i8 %v)
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

define void @tgt_chosen(i8 noundef %x, i8 noundef %n) {
entry:
  %big = add nuw i8 %x, 1
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %f = freeze i8 %big
  %is.late = icmp ugt i8 %i, 20
  %v = select i1 %is.late, i8 %f, i8 0
  call void @visit(i8 %v)
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; CHECK: induction-progress: undecided
; CHECK-NEXT: induction fails: @tgt has a `willreturn`, a `mustprogress`
define void @src_progress(i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %go = icmp ule i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

define void @tgt_progress(i8 noundef %n) mustprogress {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %i, 1
  %go = icmp ule i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; CHECK: induction-defined: undecided
; CHECK-NEXT: induction fails: it is proved only for arguments that are not `undef`
define void @src_defined(i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %is.late = icmp eq i8 %i, 20
  %v = select i1 %is.late, i1 %c, i1 true
  %w = zext i1 %v to i8
  %m = or i8 %w, 1
  %d = udiv i8 1, %m
  call void @visit(i8 %w)
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

define void @tgt_defined(i1 %c, i8 noundef %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %loop ]
  %is.late = icmp eq i8 %i, 20
  %v = select i1 %is.late, i1 %c, i1 true
  %w = zext i1 %v to i8
  call void @visit(i8 noundef %w)
  %next = add i8 %i, 1
  %go = icmp ult i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; The promise of progress moves to the outer loop, whose latch comes first in the target.
; CHECK: induction-moved: undecided
; CHECK-NEXT: induction fails: @tgt has a `willreturn`, a `mustprogress` or an `!llvm.loop`
define void @src_moved(i1 noundef %a, i1 noundef %b) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  br i1 %a, label %inner, label %end, !llvm.loop !0
end:
  br i1 %b, label %outer, label %exit
exit:
  ret void
}

define void @tgt_moved(i1 noundef %a, i1 noundef %b) {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %leaves = xor i1 %a, true
  br i1 %leaves, label %end, label %again
again:
  br label %inner
end:
  br i1 %b, label %outer, label %exit, !llvm.loop !0
exit:
  ret void
}

!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
