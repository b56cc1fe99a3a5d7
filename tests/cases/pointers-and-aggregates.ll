; Address arithmetic, and aggregates and vectors that are taken apart and rebuilt.
; ARGS: --cost size
target datalayout = "e-i64:64-n8:16:32:64"

; CHECK-LABEL: define ptr @two_steps(
; CHECK-NEXT: getelementptr inbounds i8, ptr %0, i64 20
; CHECK-NEXT: ret
define ptr @two_steps(ptr %p) {
  %a = getelementptr inbounds { i32, i64 }, ptr %p, i64 0, i32 1
  %b = getelementptr inbounds i32, ptr %a, i64 3
  ret ptr %b
}

; CHECK-LABEL: define i64 @distance(
; CHECK-NEXT: ret i64 %1
define i64 @distance(ptr %p, i64 %n) {
  %end = getelementptr inbounds i32, ptr %p, i64 %n
  %a = ptrtoint ptr %end to i64
  %b = ptrtoint ptr %p to i64
  %bytes = sub i64 %a, %b
  %r = ashr exact i64 %bytes, 2
  ret i64 %r
}

; Without `inbounds` the address may wrap, and may be null.
; CHECK-LABEL: define i1 @may_wrap(
; CHECK: icmp ult ptr
; CHECK: icmp eq ptr
define i1 @may_wrap(ptr nonnull %p) {
  %next = getelementptr i8, ptr %p, i64 8
  %below = icmp ult ptr %next, %p
  %null = icmp eq ptr %next, null
  %r = xor i1 %below, %null
  ret i1 %r
}

; CHECK-LABEL: define i1 @stays_inside(
; CHECK-NEXT: ret i1 false
define i1 @stays_inside(ptr nonnull %p) {
  %next = getelementptr inbounds i8, ptr %p, i64 8
  %below = icmp ult ptr %next, %p
  %null = icmp eq ptr %next, null
  %r = or i1 %below, %null
  ret i1 %r
}

; CHECK-LABEL: define <2 x ptr> @vector_of_addresses(
; CHECK: getelementptr {{.*}} <2 x i64>
define <2 x ptr> @vector_of_addresses(ptr %p, i64 %i) {
  %a = getelementptr i32, ptr %p, i64 %i
  %b = getelementptr i32, ptr %a, <2 x i64> zeroinitializer
  ret <2 x ptr> %b
}

; CHECK-LABEL: define { ptr, i32 } @rebuilt_after_a_merge(
; CHECK-NOT: {{extractvalue|insertvalue}}
; CHECK: phi { ptr, i32 }
; CHECK-NEXT: ret
define { ptr, i32 } @rebuilt_after_a_merge(i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = call { ptr, i32 } @pair()
  %l0 = extractvalue { ptr, i32 } %l, 0
  %l1 = extractvalue { ptr, i32 } %l, 1
  br label %join
right:
  %r = call { ptr, i32 } @pair()
  %r0 = extractvalue { ptr, i32 } %r, 0
  %r1 = extractvalue { ptr, i32 } %r, 1
  br label %join
join:
  %first = phi ptr [ %l0, %left ], [ %r0, %right ]
  %second = phi i32 [ %l1, %left ], [ %r1, %right ]
  %half = insertvalue { ptr, i32 } poison, ptr %first, 0
  %whole = insertvalue { ptr, i32 } %half, i32 %second, 1
  ret { ptr, i32 } %whole
}

; The other field is `undef`, and that of %whole may be poison.
; CHECK-LABEL: define { i8, i8 } @partly_rebuilt(
; CHECK: insertvalue
define { i8, i8 } @partly_rebuilt({ i8, i8 } %whole) {
  %first = extractvalue { i8, i8 } %whole, 0
  %r = insertvalue { i8, i8 } undef, i8 %first, 0
  ret { i8, i8 } %r
}

; CHECK-LABEL: define i8 @lane(
; CHECK-NEXT: ret i8 %1
define i8 @lane(<2 x i8> %v, i8 %x) {
  %with = insertelement <2 x i8> %v, i8 %x, i32 1
  %swapped = shufflevector <2 x i8> %v, <2 x i8> %with, <2 x i32> <i32 3, i32 0>
  %r = extractelement <2 x i8> %swapped, i32 0
  ret i8 %r
}

declare { ptr, i32 } @pair()
