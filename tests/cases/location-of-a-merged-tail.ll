; One call that stands for the calls of two lines may not claim either line.
; ARGS: --cost x86-64-size
; THEN: verify

; CHECK-DAG: call void @left(), !dbg ![[LEFT:[0-9]+]]
; CHECK-DAG: call void @right(), !dbg ![[RIGHT:[0-9]+]]
; CHECK-NOT: call void @report(i32 %{{.*}}), !dbg ![[LEFT]]{{$}}
; CHECK-NOT: call void @report(i32 %{{.*}}), !dbg ![[RIGHT]]{{$}}
declare void @left()
declare void @right()
declare void @report(i32)
define void @f(i1 %c) !dbg !3 {
entry:
  br i1 %c, label %a, label %b
a:
  call void @left(), !dbg !4
  call void @report(i32 1), !dbg !4
  br label %join
b:
  call void @right(), !dbg !5
  call void @report(i32 2), !dbg !5
  br label %join
join:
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
