; That two allocas are different objects becomes a guard.

; CHECK-LABEL: @src(
; CHECK-NOT: load
; CHECK: ret i8 %v
; CHECK-LABEL: @tgt(
define i8 @src(i8 %v) {
  %a = alloca i8
  %b = alloca i8
  call void @see(ptr %a, ptr %b)
  store i8 %v, ptr %a
  store i8 0, ptr %b
  %r = load i8, ptr %a
  ret i8 %r
}

define i8 @tgt(i8 %v) {
  %a = alloca i8
  %b = alloca i8
  call void @see(ptr %a, ptr %b)
  store i8 %v, ptr %a
  store i8 0, ptr %b
  ret i8 %v
}

declare void @see(ptr, ptr)
