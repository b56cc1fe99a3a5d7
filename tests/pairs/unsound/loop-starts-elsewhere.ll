; Each turn is right if the turn before was, but the first is not.

declare i1 @more()

define i8 @src(i8 noundef %s) {
entry:
  br label %loop
loop:
  %p = phi i8 [ %s, %entry ], [ %next, %loop ]
  %next = add i8 %p, 3
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %next
}

define i8 @tgt(i8 noundef %s) {
entry:
  br label %loop
loop:
  %p = phi i8 [ 0, %entry ], [ %next, %loop ]
  %next = add i8 %p, 3
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %next
}
