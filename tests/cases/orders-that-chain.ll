; Conditions decide a compare by way of other values, and guards too.
; ARGS: --cost size
target datalayout = "e-i64:64-n8:16:32:64"

declare void @llvm.assume(i1)
declare void @use(i32)

; CHECK-LABEL: @through_a_shift_and_an_extension(
; CHECK: ret i1 true
define i1 @through_a_shift_and_an_extension(i32 %i, i32 %m, i64 %n) {
  %half = lshr i32 %m, 1
  %first = icmp ult i32 %i, %half
  call void @llvm.assume(i1 %first)
  %wide = zext i32 %m to i64
  %second = icmp ule i64 %wide, %n
  call void @llvm.assume(i1 %second)
  %twice = shl i32 %i, 1
  %odd = add i32 %twice, 1
  %index = zext i32 %odd to i64
  %r = icmp ult i64 %index, %n
  ret i1 %r
}

; CHECK-LABEL: @from_signed_to_unsigned(
; CHECK: ret i1 true
define i1 @from_signed_to_unsigned(i32 %a, i32 %b, i32 %c) {
  %positive = icmp sge i32 %a, 0
  call void @llvm.assume(i1 %positive)
  %least = call i32 @llvm.smin.i32(i32 %b, i32 %c)
  %below = icmp slt i32 %a, %least
  call void @llvm.assume(i1 %below)
  %r = icmp ult i32 %a, %c
  ret i1 %r
}

; `%a + 1` may have wrapped to zero.
; CHECK-LABEL: @not_across_a_wrap(
; CHECK: [[R:%.*]] = icmp ult i8 %0, %1
; CHECK: ret i1 [[R]]
define i1 @not_across_a_wrap(i8 %a, i8 %b) {
  %next = add i8 %a, 1
  %below = icmp ule i8 %next, %b
  call void @llvm.assume(i1 %below)
  %r = icmp ult i8 %a, %b
  ret i1 %r
}

; CHECK-LABEL: @of_pointers(
; CHECK: ret i1 true
define i1 @of_pointers(ptr %p, i64 %i, i64 %n, ptr %end) {
  %last = getelementptr inbounds i32, ptr %p, i64 %n
  %fits = icmp ule ptr %last, %end
  call void @llvm.assume(i1 %fits)
  %below = icmp slt i64 %i, %n
  call void @llvm.assume(i1 %below)
  %at = getelementptr inbounds i32, ptr %p, i64 %i
  %r = icmp ult ptr %at, %end
  ret i1 %r
}

; CHECK-LABEL: @no_overflow(
; CHECK: ret i1 false
define i1 @no_overflow(i32 %used, i32 %more, i32 %size) {
  %within = icmp ule i32 %used, %size
  call void @llvm.assume(i1 %within)
  %room = sub i32 %size, %used
  %fits = icmp ule i32 %more, %room
  call void @llvm.assume(i1 %fits)
  %sum = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %used, i32 %more)
  %r = extractvalue { i32, i1 } %sum, 1
  ret i1 %r
}

; The link in the middle comes last, and after a use of both ends.
; CHECK-LABEL: @for_a_guard(
; CHECK-NOT: urem
; CHECK: ret i32 %0
define i32 @for_a_guard(i32 %a, i32 %b, i32 %c, i32 %d) {
  %first = icmp ult i32 %a, %b
  call void @llvm.assume(i1 %first)
  %third = icmp ule i32 %c, %d
  call void @llvm.assume(i1 %third)
  %early = mul i32 %a, %d
  call void @use(i32 %early)
  %second = icmp ule i32 %b, %c
  call void @llvm.assume(i1 %second)
  %r = urem i32 %a, %d
  ret i32 %r
}

; CHECK-LABEL: @below_an_access(
; CHECK: ret i1 false
define i1 @below_an_access(ptr %p) {
  %field = getelementptr inbounds i8, ptr %p, i64 8
  store i32 0, ptr %field
  %r = icmp eq ptr %p, null
  ret i1 %r
}

; CHECK-LABEL: @not_where_null_is_valid(
; CHECK: icmp eq ptr
define i1 @not_where_null_is_valid(ptr %p) null_pointer_is_valid {
  store i32 0, ptr %p
  %r = icmp eq ptr %p, null
  ret i1 %r
}

; CHECK-LABEL: @not_above_the_access_nor_below_a_volatile_one(
; CHECK: icmp eq ptr
define i1 @not_above_the_access_nor_below_a_volatile_one(ptr %p) {
  store volatile i32 0, ptr %p
  %r = icmp eq ptr %p, null
  call void @use(i32 0)
  store i32 1, ptr %p
  ret i1 %r
}
