; ARGS: --cost size
; THEN: verify
target datalayout = "e-n8:16:32:64"
declare void @use(i32)
declare i1 @more()
declare i32 @setjmp(ptr) returns_twice
declare i32 @personality(...)

; The pointer has to go first, since it holds the address of the other.
; CHECK-LABEL: @fields_through_a_pointer(
; CHECK-NOT: alloca
; CHECK: %pair = phi i32 [ 0, %entry ], [ %next, %loop ]
; CHECK-NOT: {{load|store}}
; CHECK: ret i32 %x
define i32 @fields_through_a_pointer(i32 %x) {
entry:
  %pair = alloca { i32, i32 }
  %pointer = alloca ptr
  call void @llvm.memset.p0.i64(ptr %pair, i8 0, i64 8, i1 false)
  store i32 %x, ptr %pair
  store ptr %pair, ptr %pointer
  br label %loop
loop:
  %base = load ptr, ptr %pointer
  %second = getelementptr { i32, i32 }, ptr %base, i32 0, i32 1
  %v = load i32, ptr %second
  %next = add i32 %v, %x
  store i32 %next, ptr %second
  call void @use(i32 %v)
  %more = call i1 @more()
  br i1 %more, label %loop, label %done
done:
  %r = load i32, ptr %pair
  ret i32 %r
}

; What is read before it is written is `undef`, which `%x` does not refine if it is poison. Each turn starts anew.
; CHECK-LABEL: @written_at_times(
; CHECK-NOT: {{alloca|phi}}
; CHECK: join:
; CHECK-NEXT: phi i32 [ undef, %loop ], [ %x, %set ]
define void @written_at_times(i32 %x) {
entry:
  %a = alloca i32
  br label %loop
loop:
  call void @llvm.lifetime.start.p0(ptr %a)
  %more = call i1 @more()
  br i1 %more, label %set, label %join
set:
  call void @use(i32 0)
  store i32 %x, ptr %a
  br label %join
join:
  %v = load i32, ptr %a
  call void @use(i32 %v)
  call void @llvm.lifetime.end.p0(ptr %a)
  br label %loop
}

; CHECK-LABEL: @in_a_handler(
; CHECK-NOT: alloca
; CHECK: phi i32 [ 1, %entry ], [ 2, %second ]
; CHECK-NEXT: landingpad
define i32 @in_a_handler() personality ptr @personality {
entry:
  %stage = alloca i32
  store i32 1, ptr %stage
  invoke void @use(i32 0) to label %second unwind label %pad
second:
  store i32 2, ptr %stage
  invoke void @use(i32 1) to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  %v = load i32, ptr %stage
  ret i32 %v
done:
  ret i32 0
}

; The second return finds 2.
; CHECK-LABEL: @beside_setjmp(
; CHECK: store i32 2
; CHECK: load i32
define i32 @beside_setjmp(ptr %buffer) {
entry:
  %stage = alloca i32
  store i32 1, ptr %stage
  %result = call i32 @setjmp(ptr %buffer)
  %is_first = icmp eq i32 %result, 0
  br i1 %is_first, label %first, label %again
first:
  store i32 2, ptr %stage
  call void @use(i32 0)
  ret i32 0
again:
  %v = load i32, ptr %stage
  ret i32 %v
}

; CHECK-LABEL: @through_a_flat_pointer(
; CHECK-NEXT: call void @use
; CHECK-NEXT: ret i32 %x
define i32 @through_a_flat_pointer(i32 %x) {
  %a = alloca i32, addrspace(5)
  %flat = addrspacecast ptr addrspace(5) %a to ptr
  store i32 %x, ptr %flat
  call void @use(i32 0)
  %v = load i32, ptr %flat
  ret i32 %v
}
