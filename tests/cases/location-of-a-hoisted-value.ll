; What is hoisted above a branch may not keep the line of one arm, since it now also runs when that arm does not.
; ARGS: --cost size
; THEN: verify

; CHECK: call void @before(), !dbg ![[LEFT:[0-9]+]]
; CHECK-NOT: !dbg ![[LEFT]]{{$}}
; CHECK: br i1
declare void @before()
declare void @left(i32)
declare void @right(i32)
define void @f(i1 %c, i32 %x, i32 %y) !dbg !3 {
entry:
  call void @before(), !dbg !4 ; only here to give the location a name
  br i1 %c, label %a, label %b
a:
  %p = mul i32 %x, %y, !dbg !4
  call void @left(i32 %p)
  ret void
b:
  %q = mul i32 %x, %y, !dbg !5
  call void @right(i32 %q)
  ret void
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: ".")
!3 = distinct !DISubprogram(name: "f", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 10, scope: !3)
!5 = !DILocation(line: 20, scope: !3)
