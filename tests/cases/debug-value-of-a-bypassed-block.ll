; A variable that is set in a block with nothing but a jump must not keep its old value when that block goes.
; Either the record stays, or one for poison takes its place.
; ARGS: --cost size
; THEN: verify

; CHECK: call void @first()
; CHECK: #dbg_value(
; CHECK: call void @last()
declare void @first()
declare void @last()
define void @f(i1 %wide) !dbg !4 {
entry:
  #dbg_value(i32 3, !5, !DIExpression(), !7)
  call void @first(), !dbg !7
  br i1 %wide, label %set, label %join
set:
  #dbg_value(i32 8, !5, !DIExpression(), !7)
  br label %join
join:
  call void @last(), !dbg !7
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "f", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!5 = !DILocalVariable(name: "mode", scope: !4, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 2, scope: !4)
