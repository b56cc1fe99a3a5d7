; The declaration of a promoted variable gives way to a record for each write and each PHI.
; ARGS: --cost size
; THEN: verify

; CHECK-NOT: {{alloca|dbg_declare}}
; CHECK: #dbg_value(i32 %x, [[COUNT:![0-9]+]], !DIExpression(),
; CHECK-NEXT: #dbg_value(ptr poison, [[PAIR:![0-9]+]], !DIExpression(),
; CHECK-NEXT: #dbg_value(i32 7, [[PAIR]], !DIExpression(DW_OP_LLVM_fragment, 32, 32),
; CHECK-NEXT: #dbg_value(ptr %p, [[FAR:![0-9]+]], !DIExpression(DW_OP_deref),
; CHECK-NEXT: br label
; CHECK: %count = phi i32
; CHECK-NEXT: #dbg_value(i32 %count, [[COUNT]], !DIExpression(),
; CHECK: %next = mul
; CHECK-NEXT: #dbg_value(i32 %next, [[COUNT]], !DIExpression(),
; CHECK: [[COUNT]] = !DILocalVariable(name: "count"
; CHECK: [[PAIR]] = !DILocalVariable(name: "pair"
; CHECK: [[FAR]] = !DILocalVariable(name: "far"
declare i1 @more(i32)
define i32 @f(i32 %x, ptr %p) !dbg !4 {
entry:
  %count = alloca i32
  %pair = alloca [2 x i32]
  %far = alloca ptr
  store i32 %x, ptr %count
  #dbg_declare(ptr %count, !5, !DIExpression(), !7)
  #dbg_declare(ptr %pair, !8, !DIExpression(), !7)
  #dbg_declare(ptr %far, !9, !DIExpression(DW_OP_deref), !7)
  call void @llvm.memset.p0.i64(ptr %pair, i8 0, i64 8, i1 false)
  %second = getelementptr i32, ptr %pair, i64 1
  store i32 7, ptr %second
  store ptr %p, ptr %far
  br label %loop
loop:
  %v = load i32, ptr %count
  %next = mul i32 %v, %v
  store i32 %next, ptr %count
  %more = call i1 @more(i32 %next), !dbg !7
  br i1 %more, label %loop, label %done
done:
  %r = load i32, ptr %second
  ret i32 %r
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: "/")
!3 = !DISubroutineType(types: !{})
!4 = distinct !DISubprogram(name: "f", file: !2, type: !3, spFlags: DISPFlagDefinition, unit: !1)
!5 = !DILocalVariable(name: "count", scope: !4, type: !6)
!6 = !DIBasicType(name: "int", size: 32, encoding: DW_ATE_signed)
!7 = !DILocation(line: 2, scope: !4)
!8 = !DILocalVariable(name: "pair", scope: !4, type: !DICompositeType(tag: DW_TAG_array_type, baseType: !6, size: 64))
!9 = !DILocalVariable(name: "far", scope: !4, type: !6)
