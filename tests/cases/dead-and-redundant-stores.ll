; ARGS: --cost size
target datalayout = "e-n8:16:32:64"
@text = constant [4 x i8] c"abcd"
declare void @unknown()
declare void @may_throw() memory(none)
declare void @fill(ptr captures(none)) nosync nounwind willreturn memory(argmem: write)

; CHECK-LABEL: define void @overwritten(
; CHECK-NEXT: store i32 2
; CHECK-NEXT: ret
define void @overwritten(ptr %p) {
  %second = getelementptr i8, ptr %p, i64 1
  store i16 1, ptr %second
  store i32 2, ptr %p
  ret void
}

; CHECK-LABEL: define i8 @seen_in_between(
; CHECK: store i32 1
; CHECK: store i32 2
; CHECK: store i32 3
; CHECK: store volatile i32 4
; CHECK: store i32 5
; CHECK: store i16 6
define i8 @seen_in_between(ptr %p, ptr %q) {
  store i32 1, ptr %p
  %v = load i8, ptr %q
  store i32 2, ptr %p
  call void @may_throw()
  store i32 3, ptr %p
  store volatile i32 4, ptr %p
  store i32 5, ptr %p
  store i16 6, ptr %p
  ret i8 %v
}

; CHECK-LABEL: define void @stored_back(
; CHECK-NEXT: store i8 0
; CHECK-NEXT: ret
define void @stored_back(ptr noalias %p, ptr %q) {
  %v = load i32, ptr %p
  store i8 0, ptr %q
  store i32 %v, ptr %p
  ret void
}

; CHECK-LABEL: define void @restored(
; CHECK: store i32
define void @restored(ptr %p, ptr %q) {
  %v = load i32, ptr %p
  store i8 0, ptr %q
  store i32 %v, ptr %p
  ret void
}

; CHECK-LABEL: define void @transfers(
; CHECK-NEXT: store i32 1684234849, ptr %0, align 1
; CHECK-NEXT: store i16 257, ptr %1, align 2
; CHECK-NEXT: call void @llvm.memmove{{.*}}i64 8
; CHECK-NEXT: ret
define void @transfers(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr %q, i64 0, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %p, i64 9, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr @text, i64 4, i1 false)
  call void @llvm.memset.p0.i64(ptr align 2 %q, i8 1, i64 2, i1 false)
  call void @llvm.memmove.p0.p0.i64(ptr %p, ptr %q, i64 8, i1 false)
  ret void
}

; CHECK-LABEL: define i32 @unread_once_forwarded(
; CHECK-NEXT: call void @unknown
; CHECK-NEXT: ret i32 %0
define i32 @unread_once_forwarded(i32 %x) {
  %a = alloca i32
  %b = alloca i32
  call void @fill(ptr %b)
  store i32 %x, ptr %a
  call void @unknown()
  %v = load i32, ptr %a
  ret i32 %v
}

; CHECK-LABEL: define i1 @address_never_seen(
; CHECK-NEXT: ret i1 false
define i1 @address_never_seen(ptr %p) {
  %a = alloca i32
  %r = icmp eq ptr %a, %p
  ret i1 %r
}

; The second compare cannot be decided, and the first has to agree with it.
; CHECK-LABEL: define i1 @address_seen_through_a_select(
; CHECK-COUNT-2: icmp
define i1 @address_seen_through_a_select(ptr %p, ptr %q, i1 %c) {
  %a = alloca i32
  %first = icmp eq ptr %a, %p
  %either = select i1 %c, ptr %a, ptr %q
  %second = icmp eq ptr %either, %p
  %r = xor i1 %first, %second
  ret i1 %r
}

; CHECK-LABEL: define i64 @object_size(
; CHECK-NEXT: ret i64 7
define i64 @object_size() {
  %a = alloca [10 x i8]
  %p = getelementptr i8, ptr %a, i64 3
  %r = call i64 @llvm.objectsize.i64.p0(ptr %p, i1 false, i1 false, i1 false)
  ret i64 %r
}

; CHECK-LABEL: define void @stack(
; CHECK-NEXT: stacksave
; CHECK-NEXT: alloca
; CHECK-NEXT: call void @use
; CHECK-NEXT: stackrestore
; CHECK-NEXT: alloca
; CHECK-NEXT: call void @use
; CHECK-NEXT: ret
declare void @use(ptr)
define void @stack(i32 %n) {
  %idle = call ptr @llvm.stacksave.p0()
  call void @llvm.stackrestore.p0(ptr %idle)
  %needed = call ptr @llvm.stacksave.p0()
  %a = alloca i8, i32 %n
  call void @use(ptr %a)
  call void @llvm.stackrestore.p0(ptr %needed)
  %b = alloca i8, i32 %n
  call void @use(ptr %b)
  call void @llvm.stackrestore.p0(ptr %needed)
  ret void
}

; CHECK-LABEL: define void @copy_of_a_stored_value(
; CHECK-NEXT: store ptr %0, ptr %1
; CHECK-NEXT: ret
define void @copy_of_a_stored_value(ptr %value, ptr %to) {
  %slot = alloca ptr
  store ptr %value, ptr %slot
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %slot, i64 8, i1 false)
  ret void
}

; One poison byte would make the whole of the loaded value poison.
; CHECK-LABEL: define i32 @copy_of_a_loaded_value(
; CHECK: call void @llvm.memcpy
define i32 @copy_of_a_loaded_value(ptr %from, ptr %to) {
  %v = load i32, ptr %from
  call void @llvm.memcpy.p0.p0.i64(ptr %to, ptr %from, i64 4, i1 false)
  ret i32 %v
}

; CHECK-LABEL: define void @empty_lifetime(
; CHECK-NEXT: alloca
; CHECK-NEXT: lifetime.start
; CHECK-NEXT: call void @use
; CHECK-NEXT: lifetime.end
; CHECK-NEXT: ret
define void @empty_lifetime() {
  %a = alloca i32
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  call void @llvm.lifetime.start.p0(ptr %a)
  call void @use(ptr %a)
  call void @llvm.lifetime.end.p0(ptr %a)
  ret void
}

; The call may exit, and so the first store may be seen.
; CHECK-LABEL: define void @before_unreachable(
; CHECK-NEXT: store i8 1
; CHECK-NEXT: call void @use
; CHECK-NEXT: unreachable
define void @before_unreachable(ptr %p) {
  store i8 1, ptr %p
  call void @use(ptr %p)
  store i8 2, ptr %p
  unreachable
}

; CHECK-LABEL: define i32 @through_null(
; CHECK-NEXT: unreachable
define i32 @through_null() {
  %v = load i32, ptr null
  ret i32 %v
}

; CHECK-LABEL: define i32 @null_is_valid(
; CHECK-NEXT: select
; CHECK-NEXT: store i32 0, ptr null
define i32 @null_is_valid(ptr %p, i1 %c) null_pointer_is_valid {
  %q = select i1 %c, ptr %p, ptr null
  store i32 0, ptr null
  %v = load i32, ptr %q
  ret i32 %v
}
