; A variable that is set after a merged call does not show its new value during that call.
; ARGS: --cost x86-64-size
; THEN: verify

; CHECK: call void @left()
; CHECK-NEXT: #dbg_value(i32 1,
; CHECK-NEXT: #dbg_value(i32 poison,
; CHECK: call void @report(i32 %
declare void @left()
declare void @right()
declare void @report(i32)
define void @f(i1 %c) !dbg !3 {
entry:
  br i1 %c, label %a, label %b
a:
  call void @left(), !dbg !4
    #dbg_value(i32 1, !5, !DIExpression(), !4)
  call void @report(i32 1), !dbg !4
    #dbg_value(i32 8, !5, !DIExpression(), !4)
  br label %join
b:
  call void @right(), !dbg !4
  call void @report(i32 2), !dbg !4
  br label %join
join:
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: ".")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 10, scope: !3)
!5 = !DILocalVariable(name: "mode", scope: !3, type: !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed))
