; A value in metadata need not dominate, and may be deleted. `llvm.dbg.value` once had an offset.
declare void @llvm.dbg.value(metadata, i64, metadata, metadata)
declare void @llvm.note(metadata)

define void @f(i8 %x) !dbg !3 {
  call void @llvm.note(metadata i8 %later)
  %later = mul i8 %x, %x
  call void @llvm.dbg.value(metadata i8 %later, i64 0, metadata !4, metadata !DIExpression()), !dbg !5
  ret void
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !DIBasicType(name: "char", size: 8))
!5 = !DILocation(line: 1, scope: !3)
