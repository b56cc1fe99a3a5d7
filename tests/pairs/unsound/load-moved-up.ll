define i8 @src(i1 %c, ptr %p) {
  br i1 %c, label %read, label %skip
read:
  %v = load i8, ptr %p
  ret i8 %v
skip:
  ret i8 0
}

define i8 @tgt(i1 %c, ptr %p) {
  %v = load i8, ptr %p
  %r = select i1 %c, i8 %v, i8 0
  ret i8 %r
}
