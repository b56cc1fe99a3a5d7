; What LLVM 14 wrote: typed pointers, and calls in place of debug records.
%node = type { i8, %node*, void (%node*, ...)* }

@head = global %node zeroinitializer
@inner = global %node** getelementptr (%node, %node* @head, i64 0, i32 1)

declare void @llvm.dbg.value(metadata, metadata, metadata)
declare void @take(i8 addrspace(1)*)

define i8 @f(%node* %n, i8 addrspace(1)* %far) !dbg !3 {
  %slot = alloca %node*
  store %node* %n, %node** %slot
  %field = getelementptr inbounds %node, %node* %n, i64 0, i32 2
  %visit = load void (%node*, ...)*, void (%node*, ...)** %field
  call void (%node*, ...) %visit(%node* %n, i8 addrspace(1)* %far), !dbg !5
  call void bitcast (void (i8 addrspace(1)*)* @take to void (%node*)*)(%node* %n), !dbg !5
  %bytes = bitcast %node* %n to i8*
  %first = load i8, i8* %bytes
  %dead = add i8 %first, 1
  tail call void @llvm.dbg.value(metadata i8 %dead, metadata !4, metadata !DIExpression()), !dbg !5
  ret i8 %first
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "a.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f", file: !1, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocalVariable(name: "v", scope: !3, type: !DIBasicType(name: "char", size: 8))
!5 = !DILocation(line: 1, scope: !3)
