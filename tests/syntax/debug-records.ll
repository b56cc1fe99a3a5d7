; Each form of debug record.
define i8 @f(i8 %x, i8 %y) !dbg !3 {
  %slot = alloca i8, !DIAssignID !6
    #dbg_assign(i8 undef, !4, !DIExpression(), !6, ptr %slot, !DIExpression(), !5)
    #dbg_value(i8 %later, !4, !DIExpression(), !5)
    #dbg_value(!DIArgList(i8 %x, i8 %y), !4, !DIExpression(DW_OP_LLVM_arg, 0, DW_OP_LLVM_arg, 1, DW_OP_plus), !5)
    #dbg_value(!{}, !4, !DIExpression(), !DILocation(line: 2, scope: !3))
    #dbg_label(!7, !5)
  %later = add i8 %x, 0, !dbg !DILocation(line: 3, scope: !3)
  ret i8 %later, !dbg !5
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !DIBasicType(name: "char", size: 8))
!5 = !DILocation(line: 1, scope: !3)
!6 = distinct !DIAssignID()
!7 = !DILabel(scope: !3, name: "here", file: !1, line: 1)
