; Once the switch is skipped, the endless loop comes back to the header of the inner one, which has to make
; progress. That promise must not spread.
; ARGS: --passes thread-switches
; THEN: verify

; CHECK-LABEL: define {{.*}}@hang(
; CHECK-NOT: !llvm.loop
; CHECK: }
@busy = global i32 0
define void @hang(i32 %start) {
entry:
  br label %outer
outer:
  %state = phi i32 [ %start, %entry ], [ 0, %after ]
  switch i32 %state, label %exit [ i32 0, label %inner ]
inner:
  %v = load i32, ptr @busy
  %c = icmp ne i32 %v, 0
  br i1 %c, label %body, label %after
body:
  br label %inner, !llvm.loop !0
after:
  br label %outer
exit:
  ret void
}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.mustprogress"}
