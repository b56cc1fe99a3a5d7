; A debug record follows its value, or says that the value is gone.
define i8 @f(i8 %x) !dbg !3 {
  %same = add i8 %x, 0, !dbg !5
    #dbg_value(i8 %same, !4, !DIExpression(), !5)
  %dead = freeze i8 %x, !dbg !5
    #dbg_value(i8 %dead, !4, !DIExpression(), !5)
  ret i8 %same, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !DIBasicType(name: "char", size: 8))
!5 = !DILocation(line: 1, scope: !3)
