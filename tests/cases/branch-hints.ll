; A hint that decides a branch becomes its weights, and hides its operand no more.
; ARGS: --cost size

; CHECK-LABEL: define void @unlikely(
; CHECK-NEXT: br i1 %0, {{.*}}, !prof [[UNLIKELY:![0-9]+]]
define void @unlikely(i1 %c) {
  %wide = zext i1 %c to i64
  %hint = call i64 @llvm.expect.i64(i64 %wide, i64 0)
  %test = icmp ne i64 %hint, 0
  br i1 %test, label %rare, label %end
rare:
  call void @effect()
  br label %end
end:
  ret void
}

; CHECK-LABEL: define void @expected_case(
; CHECK-NEXT: switch i32 %0
; CHECK: ], !prof [[CASE:![0-9]+]]
define void @expected_case(i32 %x) {
  %hint = call i32 @llvm.expect.i32(i32 %x, i32 7)
  switch i32 %hint, label %end [i32 3, label %three  i32 7, label %seven]
three:
  call void @effect()
  br label %seven
seven:
  call void @effect()
  br label %end
end:
  ret void
}

; CHECK-LABEL: define void @measured(
; CHECK-NEXT: br i1 %0, {{.*}}, !prof [[MEASURED:![0-9]+]]
define void @measured(i1 %c) {
  %hint = call i1 @llvm.expect.i1(i1 %c, i1 false)
  br i1 %hint, label %often, label %end, !prof !0
often:
  call void @effect()
  br label %end
end:
  ret void
}

; A caller may branch on it once this is inlined.
; CHECK-LABEL: define i1 @returned(
; CHECK-NEXT: call i1 @llvm.expect.i1
define i1 @returned(i1 %c) {
  %hint = call i1 @llvm.expect.i1(i1 %c, i1 true)
  ret i1 %hint
}

; CHECK-LABEL: define void @its_own_operand(
define void @its_own_operand() {
  ret void
nowhere:
  %hint = call i1 @llvm.expect.i1(i1 %hint, i1 true)
  br i1 %hint, label %nowhere, label %nowhere
}

; CHECK-DAG: [[UNLIKELY]] = !{!"branch_weights", i32 1, i32 2000}
; CHECK-DAG: [[CASE]] = !{!"branch_weights", i32 1, i32 1, i32 2000}
; CHECK-DAG: [[MEASURED]] = !{!"branch_weights", i32 9, i32 4}
!0 = !{!"branch_weights", i32 9, i32 4}

declare void @effect()
declare i1 @llvm.expect.i1(i1, i1)
declare i32 @llvm.expect.i32(i32, i32)
declare i64 @llvm.expect.i64(i64, i64)
