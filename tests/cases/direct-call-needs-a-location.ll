; LLVM drops all debug info if a call that can be inlined has no location.
; ARGS: --cost size
; THEN: verify

; CHECK: define void @f() !dbg
@vt = constant ptr @callee
define void @callee() !dbg !5 { ret void }
define void @f() !dbg !4 {
  %p = load ptr, ptr @vt
  call void %p()
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "f", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!5 = distinct !DISubprogram(name: "callee", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)

; CHECK: define void @through_a_phi(i1 %c) !dbg
define void @through_a_phi(i1 %c) !dbg !6 {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi ptr [ @callee, %entry ], [ @callee, %then ]
  call void %p()
  ret void
}
!6 = distinct !DISubprogram(name: "through_a_phi", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)

; These two would be invalid as direct calls.
; CHECK-LABEL: define void @authenticated(
; CHECK: call void %
define void @authenticated() {
  %p = load ptr, ptr @vt
  call void %p() [ "ptrauth"(i32 0, i64 0) ]
  ret void
}

; CHECK-LABEL: define void @without_a_token(
; CHECK: call void %
@waves = constant ptr @wave
declare void @wave() convergent
define void @without_a_token() convergent {
  %token = call token @llvm.experimental.convergence.entry()
  %p = load ptr, ptr @waves
  call void %p()
  ret void
}
