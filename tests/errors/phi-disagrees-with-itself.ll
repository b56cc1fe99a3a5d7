define i8 @f(i1 %c) {
entry:
  br i1 %c, label %join, label %join
join:
  %r = phi i8 [ 1, %entry ], [ 2, %entry ]
  ret i8 %r
}
