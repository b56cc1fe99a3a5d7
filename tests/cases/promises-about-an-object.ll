; What an access promises of the type of its object holds for no other object, and outlasts no untyped store.
; ARGS: --cost size
; THEN: verify
declare void @use(float)

; The source of the copy may hold a float.
; CHECK-LABEL: @read_of_a_copy(
; CHECK-NEXT: load i32, ptr %source, align 4{{$}}
define i32 @read_of_a_copy(ptr noalias readonly align 4 %source) {
  %copy = alloca [2 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %source, i64 8, i1 false)
  %value = load i32, ptr %copy, align 4, !tbaa !4, !invariant.load !5
  ret i32 %value
}

; CHECK-LABEL: @written_back_without_a_type(
; CHECK: store i32 %x, ptr %p, align 4{{$}}
define float @written_back_without_a_type(ptr %p, ptr %q, i32 %x) {
  %old = load float, ptr %q, !tbaa !3
  store i32 %x, ptr %p, align 4, !tbaa !4
  %again = load i32, ptr %p, align 4
  store i32 %again, ptr %p, align 4
  %new = load float, ptr %q, !tbaa !3
  call void @use(float %old)
  ret float %new
}

; CHECK-LABEL: @unknown_metadata(
; CHECK: store i32 %x, ptr %p, align 4, !unknown
define void @unknown_metadata(ptr %p, i32 %x) {
  store i32 %x, ptr %p, align 4
  store i32 %x, ptr %p, align 4, !unknown !5
  ret void
}
!0 = !{!"root"}
!1 = !{!"float", !0, i64 0}
!2 = !{!"int", !0, i64 0}
!3 = !{!1, !1, i64 0}
!4 = !{!2, !2, i64 0}
!5 = !{}
