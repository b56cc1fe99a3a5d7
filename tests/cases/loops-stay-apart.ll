; An endless loop must not share a header with an inner loop that has to make progress.
; ARGS: --cost size
; THEN: default<O2>

; CHECK-LABEL: define {{.*}}@hang(
; CHECK: br 
@busy = global i32 0
@s = private constant [9 x i8] c"returned\00"
declare i32 @puts(ptr)
; for (;;) { while (busy); }
define void @hang() {
entry:
  br label %outer
outer:
  br label %inner
inner:
  %v = load i32, ptr @busy
  %c = icmp ne i32 %v, 0
  br i1 %c, label %body, label %after
body:
  br label %inner, !llvm.loop !0
after:
  br label %outer
}
define i32 @main() {
  call void @hang()
  call i32 @puts(ptr @s)
  ret i32 0
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
