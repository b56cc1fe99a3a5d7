; ARGS: --cost size
target datalayout = "e-n8:16:32:64"

; CHECK-LABEL: define i32 @four_bytes(
; CHECK-NEXT: load i32, ptr %0, align 2
; CHECK-NEXT: ret
define i32 @four_bytes(ptr %p) {
  %p1 = getelementptr i8, ptr %p, i64 1
  %p2 = getelementptr i8, ptr %p, i64 2
  %p3 = getelementptr i8, ptr %p, i64 3
  %b0 = load i8, ptr %p, align 2
  %b1 = load i8, ptr %p1
  %b2 = load i8, ptr %p2
  %b3 = load i8, ptr %p3
  %w0 = zext i8 %b0 to i32
  %w1 = zext i8 %b1 to i32
  %w2 = zext i8 %b2 to i32
  %w3 = zext i8 %b3 to i32
  %s1 = shl i32 %w1, 8
  %s2 = shl i32 %w2, 16
  %s3 = shl i32 %w3, 24
  %o1 = or i32 %w0, %s1
  %o2 = or i32 %o1, %s2
  %o3 = or i32 %o2, %s3
  ret i32 %o3
}

; CHECK-LABEL: define i16 @written_in_between(
; CHECK-COUNT-2: load i8
define i16 @written_in_between(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 1
  %low = load i8, ptr %p
  store i8 0, ptr %p
  %high = load i8, ptr %next
  %l = zext i8 %low to i16
  %h = zext i8 %high to i16
  %up = shl i16 %h, 8
  %r = or i16 %l, %up
  ret i16 %r
}

; The new load stands before the store, and keeps what is said of the access but not of the value.
; CHECK-LABEL: define float @other_type(
; CHECK-NEXT: load float, ptr %0, align 4, !nontemporal !{{[0-9]+$}}
; CHECK-NEXT: store
define float @other_type(ptr %p) {
  %v = load i32, ptr %p, align 4, !nontemporal !0, !range !1
  store i32 0, ptr %p
  %r = bitcast i32 %v to float
  ret float %r
}
!0 = !{i32 1}
!1 = !{i32 0, i32 9}
