; In code for size, a short loop is left to strength reduction only if it has a counter.
; THEN: verify

target triple = "riscv32-unknown-unknown-elf"

; CHECK-LABEL: define void @walks(
; CHECK: [[P:%.*]] = freeze ptr %p
; CHECK: store i8 0, ptr [[P]]
define void @walks(ptr %start, ptr %end) minsize optsize {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i8 0, ptr %p
  %next = getelementptr i8, ptr %p, i32 1
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: define void @counts(
; CHECK-NOT: freeze
define void @counts(ptr %start, i32 %n) minsize optsize {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %next, %loop ]
  %p = getelementptr i32, ptr %start, i32 %i
  store i32 0, ptr %p
  %next = add i32 %i, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; CHECK-LABEL: define void @walks_fast(
; CHECK-NOT: freeze
define void @walks_fast(ptr %start, ptr %end) {
entry:
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i8 0, ptr %p
  %next = getelementptr i8, ptr %p, i32 1
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}
