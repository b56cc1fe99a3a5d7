; A load that stands for those of two lines has line 0, and one that stands for two of one line has that line.
; ARGS: --cost size
; THEN: verify

; CHECK-LABEL: define i32 @two_lines(
; CHECK: phi ptr
; CHECK-NEXT: load i32, {{.*}} !dbg ![[UNKNOWN:[0-9]+]]
; CHECK-LABEL: define i32 @one_line(
; CHECK: phi ptr
; CHECK-NEXT: load i32, {{.*}} !dbg ![[KEPT:[0-9]+]]
; CHECK: ![[UNKNOWN]] = !DILocation(line: 0,
; CHECK: ![[KEPT]] = !DILocation(line: 30,
declare void @left()
define i32 @two_lines(i1 %c, ptr %p, ptr %q) !dbg !3 {
  br i1 %c, label %a, label %b
a:
  call void @left()
  %x = load i32, ptr %p, !dbg !4
  br label %join
b:
  %y = load i32, ptr %q, !dbg !5
  br label %join
join:
  %r = phi i32 [ %x, %a ], [ %y, %b ], !dbg !4
  ret i32 %r
}
define i32 @one_line(i1 %c, ptr %p, ptr %q) !dbg !6 {
  br i1 %c, label %a, label %b
a:
  call void @left()
  %x = load i32, ptr %p, !dbg !7
  br label %join
b:
  %y = load i32, ptr %q, !dbg !7
  br label %join
join:
  %r = phi i32 [ %x, %a ], [ %y, %b ], !dbg !7
  ret i32 %r
}
!llvm.module.flags = !{!0}
!llvm.dbg.cu = !{!1}
!0 = !{i32 2, !"Debug Info Version", i32 3}
!1 = distinct !DICompileUnit(language: DW_LANG_C, file: !2, emissionKind: FullDebug)
!2 = !DIFile(filename: "a.c", directory: ".")
!3 = distinct !DISubprogram(name: "two_lines", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!4 = !DILocation(line: 10, scope: !3)
!5 = !DILocation(line: 20, scope: !3)
!6 = distinct !DISubprogram(name: "one_line", file: !2, type: !DISubroutineType(types: !{}), spFlags: DISPFlagDefinition, unit: !1)
!7 = !DILocation(line: 30, scope: !6)
