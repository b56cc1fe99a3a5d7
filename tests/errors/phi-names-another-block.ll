define i8 @f() {
entry:
  br label %next
next:
  %r = phi i8 [ 1, %next ]
  ret i8 %r
}
