target triple = "x86_64-unknown-linux-gnu"

; Narrowing pays: all that is wide goes.
define i8 @wins(i8 %x, i8 %y) {
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  %sum = add i32 %a, %b
  %r = trunc i32 %sum to i8
  ret i8 %r
}

; The wide sum stays, so narrowing only adds.
define i8 @loses(i32 %x, i32 %y, ptr %p) {
  %sum = add i32 %x, %y
  store i32 %sum, ptr %p
  %r = trunc i32 %sum to i8
  ret i8 %r
}

; Nine bits do not fit into eight.
define i8 @refused(i32 %x, i8 %y) {
  %low = and i32 %x, 511
  %b = zext i8 %y to i32
  %quotient = udiv i32 %low, %b
  %r = trunc i32 %quotient to i8
  ret i8 %r
}

define i32 @"../<img src=x onerror=document.title='broken'>\22&amp;"(i32 %0, i32 %"</td><script>document.title='broken'</script>") {
  %2 = xor i32 %0, %"</td><script>document.title='broken'</script>"
  %3 = xor i32 %2, %0
  %4 = add nuw i32 %3, 7
  %5 = mul i32 %4, %4
  ret i32 %5
}
