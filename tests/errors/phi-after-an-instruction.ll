define i8 @f(i8 %x) {
entry:
  br label %next
next:
  %y = add i8 %x, 1
  %r = phi i8 [ 1, %entry ]
  ret i8 %r
}
