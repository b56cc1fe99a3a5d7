; A symbol with `!absolute_symbol` may be null, and so may any object under the old `"null-pointer-is-valid"`.
; ARGS: --cost size

@size = external global i8, !absolute_symbol !0
@plain = external global i8
declare !absolute_symbol !0 void @vector()

; CHECK-LABEL: define i1 @variable(
; CHECK-NEXT: icmp
define i1 @variable() {
  %r = icmp eq ptr @size, null
  ret i1 %r
}

; CHECK-LABEL: define i1 @function(
; CHECK-NEXT: icmp
define i1 @function() {
  %r = icmp eq ptr @vector, null
  ret i1 %r
}

; CHECK-LABEL: define i1 @object(
; CHECK-NEXT: ret i1 false
define i1 @object() {
  %r = icmp eq ptr @plain, null
  ret i1 %r
}

; CHECK-LABEL: define i1 @step_in_bounds(
; CHECK-NOT: ret i1 false
define i1 @step_in_bounds(ptr %p) "null-pointer-is-valid"="true" {
  %q = getelementptr inbounds i8, ptr %p, i64 -4
  %r = icmp eq ptr %q, null
  ret i1 %r
}
!0 = !{i64 0, i64 256}
