; A corpus for `mine` and `find`. With no rules in force, each function here has a fold unless it says otherwise.

define i1 @"<b>flipped</b>"(i32 %x) !dbg !3 {
  %flipped = xor i32 %x, 5, !dbg !4
  %r = icmp eq i32 %flipped, 3, !dbg !5
  ret i1 %r
}

; The same up to names.
define i1 @renamed(i32 %value) {
  %1 = xor i32 %value, 5
  %2 = icmp eq i32 %1, 3
  ret i1 %2
}

; No fold: the xor stays, so a compare of %x would free nothing.
define i1 @shared(i32 %x, ptr %out) {
  %flipped = xor i32 %x, 5
  store i32 %flipped, ptr %out
  %r = icmp eq i32 %flipped, 3
  ret i1 %r
}

; The flags and the multiplication do not matter.
define i16 @cluttered(i16 %x, i16 %p, i16 %q) {
  %y = mul i16 %p, %q
  %sum = add nsw i16 %x, %y
  %r = sub nuw i16 %sum, %y
  ret i16 %r
}

!llvm.dbg.cu = !{!0}
!llvm.module.flags = !{!2}
!0 = distinct !DICompileUnit(language: DW_LANG_C11, file: !1, emissionKind: FullDebug)
!1 = !DIFile(filename: "dir/line: 1.c", directory: "/")
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DISubprogram(name: "f, file: !2", scope: !1, file: !1, line: 6, type: !6, spFlags: DISPFlagDefinition, unit: !0)
!4 = !DILocation(line: 7, column: 12, scope: !3)
!5 = !DILocation(line: 7, column: 17, scope: !3)
!6 = !DISubroutineType(types: !{})
