; After a coroutine has suspended its frame may be gone, so the way out may not come to need a value from before.
; ARGS: --cost size
; THEN: default<O0>

; `@hand_over` may let another thread finish the coroutine and free the frame.
; CHECK-LABEL: define void @co(
; CHECK: call void @hand_over
; CHECK-NOT: load
; CHECK: {{^}}}
@has_waited = global i1 false
declare void @hand_over(ptr)
declare void @work()
define void @co(i1 %c, ptr %mem) presplitcoroutine {
entry:
  %id = call token @llvm.coro.id(i32 0, ptr null, ptr null, ptr null)
  %hdl = call ptr @llvm.coro.begin(token %id, ptr %mem)
  br i1 %c, label %wait, label %out
wait:
  %save = call token @llvm.coro.save(ptr %hdl)
  call void @hand_over(ptr %hdl)
  %s = call i8 @llvm.coro.suspend(token %save, i1 false)
  switch i8 %s, label %out [ i8 0, label %resume ]
resume:
  call void @work()
  br label %out
out:
  %waited = phi i1 [ true, %wait ], [ true, %resume ], [ false, %entry ]
  store i1 %waited, ptr @has_waited
  call void @llvm.coro.end(ptr %hdl, i1 false, token none)
  ret void
}
