; A deleted value is described by what remains, where DWARF can compute it.
; ARGS: --cost size
target datalayout = "e-n8:16:32:64"

define void @f(i32 %x, i32 %y, i64 %i, ptr %p, <2 x i32> %v) !dbg !3 {
  %less = sub i32 %x, 4
    #dbg_value(i32 %less, !4, !DIExpression(DW_OP_LLVM_fragment, 0, 32), !5)
  %wide = sext i32 %less to i64
    #dbg_value(i64 %wide, !4, !DIExpression(), !5)
  %product = mul i32 %x, %y
    #dbg_value(i32 %product, !4, !DIExpression(), !5)
    #dbg_value(!DIArgList(i32 %product, i32 %less), !4, !DIExpression(DW_OP_LLVM_arg, 1, DW_OP_LLVM_arg, 0, DW_OP_minus, DW_OP_stack_value), !5)
  %half = lshr i32 %x, 1
    #dbg_value(i32 %half, !4, !DIExpression(), !5)
  %negative = icmp slt i32 %x, 0
    #dbg_value(i1 %negative, !4, !DIExpression(), !5)
  %element = getelementptr { i32, i32 }, ptr %p, i64 %i, i32 1
    #dbg_value(ptr %element, !4, !DIExpression(), !5)
    #dbg_declare(ptr %element, !4, !DIExpression(), !5)
  %field = getelementptr i8, ptr %p, i64 8
    #dbg_value(ptr %field, !4, !DIExpression(DW_OP_deref), !5)
    #dbg_declare(ptr %field, !4, !DIExpression(), !5)
    #dbg_assign(i32 %less, !4, !DIExpression(), !6, ptr %field, !DIExpression(), !5)
  %lanes = add <2 x i32> %v, splat (i32 1)
    #dbg_value(<2 x i32> %lanes, !4, !DIExpression(), !5)
  ret void, !dbg !5
}

; Here the clean-up deletes the value, with the branch that used it.
define void @g(i32 %x) !dbg !7 {
  %next = add i32 %x, 1
    #dbg_value(i32 %next, !8, !DIExpression(), !9)
  %c = icmp eq i32 %next, 7
  br i1 %c, label %exit, label %exit
exit:
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !DIBasicType(name: "long", size: 64))
!5 = !DILocation(line: 1, scope: !3)
!6 = distinct !DIAssignID()
!7 = distinct !DISubprogram(name: "g", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!8 = !DILocalVariable(name: "next", scope: !7, type: !DIBasicType(name: "int", size: 32))
!9 = !DILocation(line: 1, scope: !7)
