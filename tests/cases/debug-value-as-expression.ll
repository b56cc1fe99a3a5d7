; A variable whose value is deleted is described by the operand that remains.
; ARGS: --cost size
; THEN: verify

; CHECK: #dbg_value(i32 %x, {{.*}}!DIExpression({{.*}}DW_OP_stack_value)
define i32 @f(i32 %x) !dbg !3 {
  %next = add i32 %x, 1, !dbg !6
    #dbg_value(i32 %next, !4, !DIExpression(), !6)
  %r = add i32 %next, 2, !dbg !6
  ret i32 %r, !dbg !6
}

!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: ".")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocalVariable(name: "next", scope: !3, type: !5)
!5 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!6 = !DILocation(line: 1, scope: !3)
