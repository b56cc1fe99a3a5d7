; Both arguments may be undef.

declare i1 @more()

define i8 @src(i8 %s, i8 %y) {
entry:
  br label %loop
loop:
  %p = phi i8 [ %s, %entry ], [ %next, %loop ]
  %next = or i8 %p, %y
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %next
}

define i8 @tgt(i8 %s, i8 %y) {
entry:
  %both = or i8 %s, %y
  br label %loop
loop:
  %go = call i1 @more()
  br i1 %go, label %loop, label %exit
exit:
  ret i8 %both
}
