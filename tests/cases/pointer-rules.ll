; The rules about pointers, each beside the case that it has to leave alone.
; ARGS: --cost size
target datalayout = "e-i64:64-n8:16:32:64-p5:128:128:128:64-ni:7"

@table = global [16 x i32] zeroinitializer, align 16
@other = global [16 x i32] zeroinitializer, align 16
@text = unnamed_addr constant [4 x i8] c"abc\00"
@same_text = unnamed_addr constant [4 x i8] c"abc\00"
@optional = extern_weak global i32

; CHECK-LABEL: define i1 @cells_in_order(
; CHECK-NEXT: icmp slt i32 %1, %2
; CHECK-NEXT: ret
define i1 @cells_in_order(ptr %p, i32 %i, i32 %j) {
  %a = getelementptr inbounds [3 x i32], ptr %p, i32 %i, i32 1
  %b = getelementptr inbounds [3 x i32], ptr %p, i32 %j, i32 1
  %r = icmp ult ptr %a, %b
  ret i1 %r
}

; CHECK-LABEL: define i64 @distance_over_two_steps(
; CHECK-NEXT: add {{.*}}i64 %1, %2
; CHECK-NEXT: ret
define i64 @distance_over_two_steps(ptr %p, i64 %header, i64 %body) {
  %a = getelementptr i8, ptr %p, i64 %header
  %b = getelementptr i8, ptr %a, i64 %body
  %end = ptrtoint ptr %b to i64
  %start = ptrtoint ptr %p to i64
  %r = sub i64 %end, %start
  ret i64 %r
}

; CHECK-LABEL: define i1 @at_the_end_of_a_global(
; CHECK-NEXT: icmp eq i64 %0, 16
; CHECK-NEXT: ret
define i1 @at_the_end_of_a_global(i64 %i) {
  %a = getelementptr inbounds i32, ptr @table, i64 %i
  %r = icmp eq ptr %a, getelementptr inbounds ([16 x i32], ptr @table, i64 1)
  ret i1 %r
}

; CHECK-LABEL: define ptr @one_based_index(
; CHECK-NEXT: getelementptr [8 x i8], ptr %0, i64 %1
; CHECK-NEXT: ret
define ptr @one_based_index(ptr %p, i64 %i) {
  %next = getelementptr inbounds i8, ptr %p, i64 8
  %j = add i64 %i, -1
  %r = getelementptr inbounds i64, ptr %next, i64 %j
  ret ptr %r
}

; CHECK-LABEL: define ptr @field_of_an_element(
; CHECK-NEXT: [[ELEMENT:%.*]] = getelementptr [12 x i8], ptr %0, i64 %1
; CHECK-NEXT: getelementptr i8, ptr [[ELEMENT]], i64 44
; CHECK-NEXT: ret
define ptr @field_of_an_element(ptr %p, i64 %i) {
  %array = getelementptr inbounds i8, ptr %p, i64 40
  %element = getelementptr inbounds [12 x i8], ptr %array, i64 %i
  %r = getelementptr inbounds i8, ptr %element, i64 4
  ret ptr %r
}

; CHECK-LABEL: define i1 @lower_is_not_above(
; CHECK-NEXT: ret i1 false
define i1 @lower_is_not_above(ptr %p, ptr %q) {
  %c = icmp ult ptr %p, %q
  %lower = select i1 %c, ptr %p, ptr %q
  %r = icmp ugt ptr %lower, %q
  ret i1 %r
}

; The result has the address of `%q`, and may access only what `%p` may.
; CHECK-LABEL: define ptr @keeps_provenance(
; CHECK: getelementptr i8, ptr %0,
; CHECK: inttoptr
; CHECK: ret ptr
define ptr @keeps_provenance(ptr %p, ptr %q, ptr %out) {
  %from = ptrtoint ptr %p to i64
  %to = ptrtoint ptr %q to i64
  %distance = sub i64 %to, %from
  %moved = getelementptr i8, ptr %p, i64 %distance
  store ptr %moved, ptr %out
  %r = inttoptr i64 %to to ptr
  ret ptr %r
}

; CHECK-LABEL: define i64 @low_bits_of_a_field(
; CHECK-NEXT: ret i64 4
define i64 @low_bits_of_a_field(ptr align 8 %p, i64 %i) {
  %field = getelementptr { i32, i32 }, ptr %p, i64 %i, i32 1
  %address = ptrtoint ptr %field to i64
  %r = and i64 %address, 7
  ret i64 %r
}

; CHECK-LABEL: define ptr @rounded_up(
; CHECK-NEXT: ret ptr %0
define ptr @rounded_up(ptr align 32 %p) {
  %past = getelementptr i8, ptr %p, i64 31
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %past, i64 -32)
  ret ptr %r
}

; CHECK-LABEL: define ptr @less_aligned(
; CHECK: llvm.ptrmask
define ptr @less_aligned(ptr align 16 %p) {
  %r = call ptr @llvm.ptrmask.p0.i64(ptr %p, i64 -32)
  ret ptr %r
}

; One global may start where another ends, two unnamed ones may be merged, and a weak one may be missing.
; CHECK-LABEL: define void @globals(
; CHECK-NEXT: call void @see(i1 false)
; CHECK-COUNT-3: icmp eq ptr
define void @globals() {
  %inside = icmp eq ptr getelementptr (i32, ptr @table, i64 15), @other
  call void @see(i1 %inside)
  %past = icmp eq ptr getelementptr (i32, ptr @table, i64 16), @other
  call void @see(i1 %past)
  %merged = icmp eq ptr @text, @same_text
  call void @see(i1 %merged)
  %missing = icmp eq ptr @optional, null
  call void @see(i1 %missing)
  ret void
}

; A capability has more bits than its offset, and the address of a non-integral pointer may change.
; CHECK-LABEL: define void @more_than_an_address(
; CHECK: icmp eq ptr addrspace(5)
; CHECK: ptrtoint ptr addrspace(7)
; CHECK: call void @see(i1 false)
define void @more_than_an_address(i64 %x, ptr addrspace(7) align 2 %q, ptr addrspace(5) nonnull %r) {
  %p = inttoptr i64 %x to ptr addrspace(5)
  %same = icmp eq ptr addrspace(5) %p, %r
  call void @see(i1 %same)
  %odd = ptrtoint ptr addrspace(7) %q to i1
  call void @see(i1 %odd)
  %null = icmp eq ptr addrspace(5) %r, null
  call void @see(i1 %null)
  ret void
}

; CHECK-LABEL: define i1 @null_is_an_address(
; CHECK-NEXT: getelementptr inbounds
define i1 @null_is_an_address(ptr %p, i64 %i) null_pointer_is_valid {
  %a = getelementptr inbounds i32, ptr %p, i64 %i
  %r = icmp eq ptr %a, null
  ret i1 %r
}

; Without `inbounds`, an offset makes a pointer of null that is not null.
; CHECK-LABEL: define void @must_not_be_null(
; CHECK-NEXT: [[MAYBE:%.*]] = select
; CHECK-NEXT: call void @take(ptr nonnull %1)
; CHECK-NEXT: getelementptr i8, ptr [[MAYBE]]
define void @must_not_be_null(i1 %c, ptr %p) {
  %maybe = select i1 %c, ptr null, ptr %p
  call void @take(ptr nonnull %maybe)
  %moved = getelementptr i8, ptr %maybe, i64 8
  call void @take(ptr nonnull %moved)
  ret void
}

; CHECK-LABEL: define ptr @last_barrier(
; CHECK-NEXT: @llvm.launder.invariant.group.p0(ptr %0)
; CHECK-NEXT: ret
define ptr @last_barrier(ptr %p) {
  %a = call ptr @llvm.strip.invariant.group.p0(ptr %p)
  %b = call ptr @llvm.launder.invariant.group.p0(ptr %a)
  ret ptr %b
}

; CHECK-LABEL: define i1 @product_fits(
; CHECK-NEXT: @llvm.umul.with.overflow.i64
; CHECK-NEXT: extractvalue
; CHECK-NEXT: ret
define i1 @product_fits(i64 %count, i64 %size) {
  %bytes = mul i64 %size, %count
  %back = udiv i64 %bytes, %size
  %r = icmp ne i64 %back, %count
  ret i1 %r
}

; CHECK-LABEL: define i1 @beside_a_poison_field(
; CHECK-NEXT: ret i1 true
define i1 @beside_a_poison_field() {
  %r = extractvalue { i8, i1 } { i8 poison, i1 true }, 1
  ret i1 %r
}

declare void @see(i1)
declare void @take(ptr)
