; Names in all their spellings, and lines that look like earlier ones but are not.
%x = type { i8 }
%y = type { i16 }

declare i8 @"\01odd name"(i8)

define i8 @numbered(i8, i8 %"1", i8 %5) {
  add i8 %0, %"1"
  call i8 @"\01odd name"(i8 %7)
  %20 = add i8 %8, %5 br label %21
  %"" = add i8 %20, 1
  br label %"a b"
"a\20b": %-.$_ = add i8 %22, 1 br label %"3rd"
3rd: ret i8 %"-.$_"
}

define void @names_of_types(i8 %x, i8 %y, i8 %z, ptr %p) {
  %a = alloca %x
  %b = alloca %y
  %c = alloca %"y"
  %d = alloca %"x"
  store volatile i8 %x, ptr %a
  store volatile i8 %y, ptr %b
  store volatile i8 %z, ptr %c
  ret void
}

define void @continued_lines(ptr %p) {
  store volatile i8 0, ptr %p
  store volatile i8 0, ptr %p
      , align 8
  store volatile i8 0, ptr %p, !note !0
  store volatile i8 0, ptr %p, !note !1 ; %comment
  store volatile i8 0, /* %comment */ ptr %p
  call void %p()
  call void %p()
      nounwind
  call void %p()
  br label %cold
cold:
  ret void
}

!0 = !{}
!1 = !{i8 1}
