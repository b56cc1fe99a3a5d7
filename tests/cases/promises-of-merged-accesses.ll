; An access that stands in for another, or moves into another scope, promises only what holds there.
; ARGS: --cost size

; CHECK-LABEL: define void @captures(
; CHECK-NEXT: store ptr %1, ptr %0, align 8{{$}}
; CHECK-NEXT: ret void
define void @captures(ptr %p, ptr %x) {
  store ptr %x, ptr %p, align 8, !captures !{!"address"}
  store ptr %x, ptr %p, align 8
  ret void
}

; CHECK-LABEL: define void @common_promise(
; CHECK-NEXT: store i32 %1, ptr %0, align 4, !tbaa !{{[0-9]+$}}
; CHECK-NEXT: ret void
define void @common_promise(ptr %p, i32 %x) {
  store i32 %x, ptr %p, align 4, !tbaa !2, !noalias !5
  store i32 %x, ptr %p, align 4, !tbaa !2
  ret void
}

; CHECK-LABEL: define void @written_back_as_another_type(
; CHECK: store i32
define void @written_back_as_another_type(ptr %p) {
  %x = load i32, ptr %p
  store i32 %x, ptr %p, !tbaa !2
  ret void
}

; CHECK-LABEL: define i32 @past_a_scope(
; CHECK: phi ptr
; CHECK-NEXT: load i32, ptr %{{[0-9]+}}, align 4{{$}}
define i32 @past_a_scope(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %a, label %b
a:
  %x = load i32, ptr %p, !alias.scope !5
  call void @llvm.experimental.noalias.scope.decl(metadata !5) nosync memory(inaccessiblemem: readwrite)
  br label %join
b:
  %y = load i32, ptr %q, !alias.scope !5
  br label %join
join:
  %r = phi i32 [ %x, %a ], [ %y, %b ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @within_a_turn(
; CHECK: phi ptr
; CHECK-NEXT: load i32, {{.*}} !alias.scope
define i32 @within_a_turn(i1 %c, ptr %p, ptr %q) {
  br i1 %c, label %a, label %b
a:
  %x = load i32, ptr %p, !alias.scope !5
  br label %join
b:
  %y = load i32, ptr %q, !alias.scope !5
  br label %join
join:
  %r = phi i32 [ %x, %a ], [ %y, %b ]
  ret i32 %r
}
!0 = !{!"root"}
!1 = !{!"int", !0, i64 0}
!2 = !{!1, !1, i64 0}
!3 = distinct !{!3}
!4 = distinct !{!4, !3}
!5 = !{!4}
