define i8 @src(i8 %x) {
  %s = add i8 %x, 1
  call void @use(i8 %s)
  ret i8 %x
}

define i8 @tgt(i8 %x) {
  %s = add nuw i8 %x, 1
  call void @use(i8 %s)
  ret i8 %x
}

declare void @use(i8)
