; The records of a bypassed block keep their values in a neighbour that runs exactly when it did.
; ARGS: --cost size
; THEN: verify

; CHECK: call void @first()
; CHECK-NEXT: #dbg_value(i32 1,
; CHECK-NEXT: br label %join
; CHECK: #dbg_value(i32 2,
; CHECK-NEXT: #dbg_value(i32 3,
; CHECK-NEXT: call void @second()
; CHECK: join:
; CHECK-NEXT: #dbg_value(i32 poison,
; CHECK-NEXT: call void @last()
declare void @first()
declare void @second()
declare void @last()
define void @f(i32 %k) !dbg !3 {
  switch i32 %k, label %up [ i32 1, label %down
                             i32 2, label %lost ]
up:
  call void @first()
  br label %after
after:
    #dbg_value(i32 1, !4, !DIExpression(), !5)
  br label %join
down:
    #dbg_value(i32 2, !4, !DIExpression(), !5)
  br label %further
further:
    #dbg_value(i32 3, !4, !DIExpression(), !5)
  br label %work
work:
  call void @second()
  br label %join
lost:
    #dbg_label(!6, !5)
    #dbg_value(i32 4, !4, !DIExpression(), !5)
  br label %join
join:
  call void @last()
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: ".")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocalVariable(name: "mode", scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
!5 = !DILocation(line: 2, scope: !3)
!6 = !DILabel(scope: !3, name: "lost", file: !2, line: 2)
