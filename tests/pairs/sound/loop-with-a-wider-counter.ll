; The start may be undef, and the step may overflow.

declare void @visit(i16)

define void @src(i8 %s, i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ %s, %entry ], [ %next, %loop ]
  %wide = sext i8 %i to i16
  call void @visit(i16 %wide)
  %next = add nsw i8 %i, 1
  %go = icmp slt i8 %next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

define void @tgt(i8 %s, i8 %n) {
entry:
  %start = sext i8 %s to i16
  %end = sext i8 %n to i16
  br label %loop
loop:
  %j = phi i16 [ %start, %entry ], [ %next, %loop ]
  call void @visit(i16 %j)
  %next = add nsw i16 %j, 1
  %go = icmp slt i16 %next, %end
  br i1 %go, label %loop, label %exit
exit:
  ret void
}
