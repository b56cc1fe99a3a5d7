; A load looks past a store whose `!tbaa` rules out an overlap. Each function stores 1, and 2 as another type.
; ARGS: --cost size

; CHECK-LABEL: @another_scalar(
; CHECK: ret i32 1
define i32 @another_scalar(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store i32 2, ptr %q, !tbaa !11
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; CHECK-LABEL: @another_field(
; CHECK: ret i32 1
define i32 @another_field(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !13
  store i32 2, ptr %q, !tbaa !14
  %v = load i32, ptr %p, !tbaa !13
  ret i32 %v
}

; CHECK-LABEL: @field_of_another_struct(
; CHECK: ret i32 1
define i32 @field_of_another_struct(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !13
  store i32 2, ptr %q, !tbaa !15
  %v = load i32, ptr %p, !tbaa !13
  ret i32 %v
}

; CHECK-LABEL: @its_parent(
; CHECK: ret i32 %
define i32 @its_parent(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store i32 2, ptr %q, !tbaa !12
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; CHECK-LABEL: @a_field_of_its_type(
; CHECK: ret i32 %
define i32 @a_field_of_its_type(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store i32 2, ptr %q, !tbaa !14
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; CHECK-LABEL: @a_struct_around_its_own(
; CHECK: ret i32 %
define i32 @a_struct_around_its_own(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !14
  store i32 2, ptr %q, !tbaa !16
  %v = load i32, ptr %p, !tbaa !14
  ret i32 %v
}

; CHECK-LABEL: @another_root(
; CHECK: ret i32 %
define i32 @another_root(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store i32 2, ptr %q, !tbaa !17
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; CHECK-LABEL: @its_type_under_another_number(
; CHECK: ret i32 %
define i32 @its_type_under_another_number(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store i32 2, ptr %q, !tbaa !18
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; CHECK-LABEL: @a_type_that_is_not_understood(
; CHECK: ret i32 %
define i32 @a_type_that_is_not_understood(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  store i32 2, ptr %q, !tbaa !19
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; CHECK-LABEL: @punned_in_one_object(
; CHECK: ret i32 2
define i32 @punned_in_one_object(ptr %p) {
  store i32 1, ptr %p, !tbaa !10
  call void @see(ptr %p)
  store i32 2, ptr %p, !tbaa !11
  %v = load i32, ptr %p, !tbaa !10
  ret i32 %v
}

; In allocated memory, each store may give the same bytes a new type.
; CHECK-LABEL: @type_changes_back(
; CHECK-COUNT-3: store
define void @type_changes_back(ptr %p, ptr %q) {
  store i32 1, ptr %p, !tbaa !10
  call void @see(ptr %p)
  store i32 2, ptr %q, !tbaa !11
  store i32 1, ptr %p, !tbaa !10
  ret void
}

declare void @see(ptr) memory(read)

!0 = !{!"C"}
!1 = !{!"char", !0, i64 0}
!2 = !{!"int", !1, i64 0}
!3 = !{!"enum", !1, i64 0}
!4 = !{!"pair", !2, i64 0, !2, i64 4}
!5 = !{!"other", !2, i64 0, !3, i64 4}
!6 = !{!"outer", !3, i64 0, !4, i64 4}
!7 = !{!"Fortran"}
!8 = !{!"real", !7, i64 0}
!9 = !{!"int", !1, i64 0}
!10 = !{!2, !2, i64 0}
!11 = !{!3, !3, i64 0}
!12 = !{!1, !1, i64 0}
!13 = !{!4, !2, i64 0}
!14 = !{!4, !2, i64 4}
!15 = !{!5, !2, i64 0}
!16 = !{!6, !2, i64 8}
!17 = !{!8, !8, i64 0}
!18 = !{!9, !9, i64 0}
!19 = !{!20, !20, i64 0}
!20 = !{!"\69nt", !1, i64 0}
