define i8 @f(i1 %c, i8 %x) {
  br i1 %c, label %then, label %join
then:
  %y = add i8 %x, 1
  br label %join
join:
  ret i8 %y
}
