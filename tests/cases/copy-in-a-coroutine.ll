; `noalias` ends where a coroutine first suspends, so a later read needs the copy.
; ARGS: --cost size
; THEN: verify

; CHECK: load i32, ptr %copy
@fmt = private constant [4 x i8] c"%d\0A\00"
declare i32 @printf(ptr, ...)
declare ptr @malloc(i64)
declare void @free(ptr)
define ptr @co(ptr noalias readonly align 4 %arg) presplitcoroutine noinline {
entry:
  %copy = alloca [2 x i32], align 4
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %size = call i64 @llvm.coro.size.i64()
  %mem = call ptr @malloc(i64 %size)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %arg, i64 8, i1 false)
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %suspend [ i8 0, label %resume
                                 i8 1, label %cleanup ]
resume:
  %v = load i32, ptr %copy, align 4
  call i32 (ptr, ...) @printf(ptr @fmt, i32 %v)
  br label %cleanup
cleanup:
  %m = call ptr @llvm.coro.free(token %id, ptr %hdl)
  call void @free(ptr %m)
  br label %suspend
suspend:
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret ptr %hdl
}
define i32 @main() {
  %a = alloca [2 x i32], align 4
  store <2 x i32> <i32 1, i32 2>, ptr %a, align 4
  %h = call ptr @co(ptr %a)
  store volatile i32 99, ptr %a, align 4
  call void @llvm.coro.resume(ptr %h)
  ret i32 0
}
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)

; A coroutine need not have the attribute yet. It may go on in another thread.
; CHECK-LABEL: define ptr @without_the_attribute(
; CHECK-COUNT-2: call i64 @thread_id
; CHECK: load i32, ptr %copy
declare i64 @thread_id() nounwind willreturn memory(none)
declare void @use(i64, i64, i32)
define ptr @without_the_attribute(ptr noalias readonly align 4 %arg) {
  %copy = alloca i32, align 4
  call void @llvm.memcpy.p0.p0.i64(ptr align 4 %copy, ptr align 4 %arg, i64 4, i1 false)
  %before = call i64 @thread_id()
  %unwinds = call i1 (...) @llvm.coro.suspend.retcon.i1()
  %after = call i64 @thread_id()
  %v = load i32, ptr %copy, align 4
  call void @use(i64 %before, i64 %after, i32 %v)
  unreachable
}
declare i1 @llvm.coro.suspend.retcon.i1(...)

; Code right after a suspension would run on the way out too, when the frame may be gone.
; CHECK-LABEL: define void @shared_by_both_ways_on(
; CHECK: call i8 @llvm.coro.suspend
; CHECK-NEXT: switch
define void @shared_by_both_ways_on(i64 %x) presplitcoroutine {
  %s = call i8 @llvm.coro.suspend(token none, i1 false)
  switch i8 %s, label %out [ i8 0, label %resume
                             i8 1, label %cleanup ]
resume:
  %a = mul i64 %x, %x
  call void @use(i64 %a, i64 0, i32 0)
  br label %out
cleanup:
  %b = mul i64 %x, %x
  call void @use(i64 0, i64 %b, i32 0)
  br label %out
out:
  ret void
}
