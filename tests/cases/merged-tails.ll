; Blocks that end alike share their end, unless something ties an instruction to its place.
; ARGS: --cost arm-size --passes merge-tails
; THEN: verify

declare void @use(i32)
declare void @fill(ptr)
declare void @unique(i32) nomerge
declare void @barrier(i32) convergent
declare void @throws(ptr swifterror)

; Flags and metadata are those that all copies have.
; CHECK-LABEL: define void @operands_become_phis(
; CHECK: [[V:%.*]] = phi i32 [ %p, %a ], [ %q, %b ]
; CHECK-NEXT: [[X:%.*]] = add nuw i32 [[V]], 1
; CHECK-NEXT: store i32 [[X]], ptr %s
; CHECK-NOT: store
define void @operands_become_phis(i1 %c, i32 %p, i32 %q, ptr %s) {
  br i1 %c, label %a, label %b
a:
  call void @use(i32 0)
  %x = add nuw nsw i32 %p, 1
  store i32 %x, ptr %s
  br label %join
b:
  %y = add nuw i32 %q, 1
  store i32 %y, ptr %s
  br label %join
join:
  ret void
}

; CHECK-LABEL: define void @not_to_be_merged(
; CHECK-COUNT-2: call void @unique(
; CHECK-COUNT-2: call void @barrier(
; CHECK-COUNT-2: call void asm
define void @not_to_be_merged(i1 %c) {
  br i1 %c, label %a, label %b
a:
  call void @unique(i32 1)
  br label %second
b:
  call void @unique(i32 1)
  br label %second
second:
  br i1 %c, label %d, label %e
d:
  call void @barrier(i32 1)
  br label %third
e:
  call void @barrier(i32 1)
  br label %third
third:
  br i1 %c, label %f, label %g
f:
  call void asm sideeffect "nop", ""()
  br label %join
g:
  call void asm sideeffect "nop", ""()
  br label %join
join:
  ret void
}

; CHECK-LABEL: define void @slots_stay_in_sight(
; CHECK-NOT: phi
; CHECK: ret void
define void @slots_stay_in_sight(i1 %c, ptr swifterror %outer) {
  %m = alloca i32
  %n = alloca i32
  %inner = alloca swifterror ptr
  br i1 %c, label %a, label %b
a:
  call void @fill(ptr %m)
  br label %second
b:
  call void @fill(ptr %n)
  br label %second
second:
  br i1 %c, label %d, label %e
d:
  call void @throws(ptr swifterror %outer)
  br label %join
e:
  call void @throws(ptr swifterror %inner)
  br label %join
join:
  ret void
}

; CHECK-LABEL: define void @fields_stay_constant(
; CHECK-COUNT-2: getelementptr { i8, i32 }
define void @fields_stay_constant(i1 %c, ptr %p) {
  br i1 %c, label %a, label %b
a:
  %x = getelementptr { i8, i32 }, ptr %p, i32 0, i32 0
  call void @fill(ptr %x)
  br label %join
b:
  %y = getelementptr { i8, i32 }, ptr %p, i32 0, i32 1
  call void @fill(ptr %y)
  br label %join
join:
  ret void
}

; CHECK-LABEL: define void @loop_keeps_its_metadata(
; CHECK-COUNT-2: br label %loop, !llvm.loop
define void @loop_keeps_its_metadata(ptr %p) {
  br label %loop
loop:
  %c = load volatile i1, ptr %p
  br i1 %c, label %a, label %b
a:
  call void @use(i32 1)
  br label %loop, !llvm.loop !0
b:
  call void @use(i32 1)
  br label %loop, !llvm.loop !0
}

; CHECK-LABEL: define void @computed_jump_for_speed(
; CHECK-COUNT-2: call void @use(
define void @computed_jump_for_speed(i1 %c, ptr %next) {
  br i1 %c, label %a, label %b
a:
  call void @use(i32 1)
  br label %dispatch
b:
  call void @use(i32 1)
  br label %dispatch
dispatch:
  indirectbr ptr %next, [label %end]
end:
  ret void
}

; CHECK-LABEL: define void @call_keeps_a_location(
; CHECK: call void @call_keeps_a_location(i1 false), !dbg
; CHECK-NOT: call void
define void @call_keeps_a_location(i1 %c) !dbg !5 {
  br i1 %c, label %a, label %b
a:
  call void @call_keeps_a_location(i1 false), !dbg !DILocation(line: 1, scope: !5)
  br label %join
b:
  call void @call_keeps_a_location(i1 false), !dbg !DILocation(line: 2, scope: !5)
  br label %join
join:
  ret void
}

!llvm.module.flags = !{!2}
!llvm.dbg.cu = !{!3}
!0 = distinct !{!0, !1}
!1 = !{!"llvm.loop.unroll.disable"}
!2 = !{i32 2, !"Debug Info Version", i32 3}
!3 = distinct !DICompileUnit(language: DW_LANG_C, file: !4, emissionKind: FullDebug)
!4 = !DIFile(filename: "tails.c", directory: "")
!5 = distinct !DISubprogram(name: "f", file: !4, type: !DISubroutineType(types: !{null}), spFlags: DISPFlagDefinition, unit: !3)
