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

; CHECK-LABEL: define i32 @two_of_many(
; CHECK-NEXT: getelementptr
; CHECK-NEXT: load i16, ptr %{{.*}}, align 2
; CHECK-NEXT: zext
; CHECK-NEXT: ret
define i32 @two_of_many(ptr %p) {
  %p2 = getelementptr i16, ptr %p, i64 1
  %p3 = getelementptr [4 x i8], ptr %p, i64 0, i32 3
  %high = load i8, ptr %p3
  %low = load i8, ptr %p2, align 2
  %h = zext i8 %high to i32
  %l = zext i8 %low to i32
  %up = shl i32 %h, 8
  %r = or i32 %up, %l
  ret i32 %r
}

; CHECK-LABEL: define i16 @other_byte_order(
; CHECK-COUNT-2: load i8
define i16 @other_byte_order(ptr %p) {
  %next = getelementptr i8, ptr %p, i64 1
  %high = load i8, ptr %p
  %low = load i8, ptr %next
  %l = zext i8 %low to i16
  %h = zext i8 %high to i16
  %up = shl i16 %h, 8
  %r = or i16 %l, %up
  ret i16 %r
}

; The alignment that the store had by its type is kept.
; CHECK-LABEL: define void @stored_without_cast(
; CHECK-NEXT: store <2 x i32> %0, ptr %1, align 4
define void @stored_without_cast(<2 x i32> %x, ptr %p) {
  %v = bitcast <2 x i32> %x to i64
  store i64 %v, ptr %p
  ret void
}

; CHECK-LABEL: define float @volatile_keeps_its_type(
; CHECK-NEXT: load volatile i32
define float @volatile_keeps_its_type(ptr %p) {
  %v = load volatile i32, ptr %p
  %r = bitcast i32 %v to float
  ret float %r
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
