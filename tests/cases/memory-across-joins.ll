; A load whose value is known on each way in becomes a PHI, and a store of what is known to be there goes.
; ARGS: --cost size
; THEN: verify
target datalayout = "e-n8:16:32:64"
declare void @use(i32) memory(none)
declare void @use.pointer(ptr) memory(none)
declare void @unknown()
declare i32 @personality(...)

; Both edges from the switch get the value.
; CHECK-LABEL: @one_edge_twice(
; CHECK: phi i32 [ 1, %entry ], [ 1, %entry ], [ %x, %other ]
; CHECK-NOT: load
define i32 @one_edge_twice(ptr %p, i32 %x, i8 %k) {
entry:
  store i32 1, ptr %p
  switch i8 %k, label %other [ i8 3, label %join
                               i8 9, label %join ]
other:
  store i32 %x, ptr %p
  br label %join
join:
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: @around_a_loop(
; CHECK: phi i32 [ %x, %entry ], [ %next, %loop ]
; CHECK-NOT: load
define void @around_a_loop(ptr %p, i32 %x) {
entry:
  store i32 %x, ptr %p
  br label %loop
loop:
  %v = load i32, ptr %p
  %next = mul i32 %v, %v
  store i32 %next, ptr %p
  %more = icmp ult i32 %next, 99
  br i1 %more, label %loop, label %done
done:
  ret void
}

; Each turn reads what the one before has written.
; CHECK-LABEL: @previous_element(
; CHECK: phi i32 [ %x, %entry ], [ %square, %loop ]
; CHECK-NOT: load
define void @previous_element(ptr %p, i32 %x, i64 %n) {
entry:
  store i32 %x, ptr %p
  br label %loop
loop:
  %i = phi i64 [ 0, %entry ], [ %j, %loop ]
  %from = getelementptr i32, ptr %p, i64 %i
  %v = load i32, ptr %from
  %square = mul i32 %v, %v
  %j = add i64 %i, 1
  %to = getelementptr i32, ptr %p, i64 %j
  store i32 %square, ptr %to
  %more = icmp ult i64 %j, %n
  br i1 %more, label %loop, label %done
done:
  ret void
}

; The store has the name of the load's address, but that was the address of the turn before.
; CHECK-LABEL: @address_of_another_turn(
; CHECK: load i32, ptr %at
define void @address_of_another_turn(ptr %p, ptr %end) {
entry:
  store i32 0, ptr %p
  br label %loop
loop:
  %at = phi ptr [ %p, %entry ], [ %next, %loop ]
  %v = load i32, ptr %at
  call void @use(i32 %v)
  store i32 7, ptr %at
  %next = getelementptr i32, ptr %at, i64 1
  %more = icmp ne ptr %next, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @not_known_on_one_way(
; CHECK-COUNT-4: load
define void @not_known_on_one_way(ptr noalias %a, ptr noalias %b, ptr noalias %c, ptr noalias %d, i1 %k) {
entry:
  store i32 1, ptr %b
  store i32 1, ptr %c
  store atomic i32 1, ptr %d unordered, align 4
  store i32 1, ptr %a
  store i32 1, ptr %b
  br i1 %k, label %arm, label %join
arm:
  store i16 2, ptr %a
  br label %join
join:
  %in_part = load i32, ptr %a
  %volatile = load volatile i32, ptr %b
  %atomic = load atomic i32, ptr %c acquire, align 4
  %after_acquire = load i32, ptr %d
  call void @use(i32 %in_part)
  call void @use(i32 %after_acquire)
  ret void
}

; The first load may be poison where the second is not.
; CHECK-LABEL: @promise_on_one_way(
; CHECK: join:
; CHECK-NEXT: load ptr
define ptr @promise_on_one_way(ptr %p, ptr %x, i1 %k) {
entry:
  %first = load ptr, ptr %p, !nonnull !{}
  call void @use.pointer(ptr %first)
  br i1 %k, label %arm, label %join
arm:
  store ptr %x, ptr %p
  br label %join
join:
  %v = load ptr, ptr %p
  ret ptr %v
}

; CHECK-LABEL: @after_an_invoke(
; CHECK: pad:
; CHECK: load i32
define i32 @after_an_invoke(ptr %p) personality ptr @personality {
entry:
  store i32 1, ptr %p
  invoke void @unknown() to label %done unwind label %pad
pad:
  %caught = landingpad { ptr, i32 } cleanup
  %v = load i32, ptr %p
  ret i32 %v
done:
  ret i32 0
}

; CHECK-LABEL: @stored_on_each_way(
; CHECK-COUNT-2: store
; CHECK-NOT: store
define void @stored_on_each_way(ptr %p, i32 %x, i32 %y, i1 %k) {
entry:
  br i1 %k, label %left, label %right
left:
  store i32 %x, ptr %p
  br label %join
right:
  store i32 %y, ptr %p
  br label %join
join:
  %v = phi i32 [ %x, %left ], [ %y, %right ]
  store i32 %v, ptr %p
  ret void
}

; CHECK-LABEL: @tested_or_stored(
; CHECK: set:
; CHECK-NEXT: store i32 12
; CHECK-NOT: store
define void @tested_or_stored(ptr %p) {
entry:
  %v = load i32, ptr %p
  %differs = icmp ne i32 %v, 12
  br i1 %differs, label %set, label %join
set:
  store i32 12, ptr %p
  br label %join
join:
  store i32 12, ptr %p
  ret void
}

; The two pointers may be equal and yet reach different objects.
; CHECK-LABEL: @tested_pointer(
; CHECK: store ptr %q
define void @tested_pointer(ptr %p, ptr %q) {
entry:
  %v = load ptr, ptr %p
  %same = icmp eq ptr %v, %q
  br i1 %same, label %set, label %done
set:
  store ptr %q, ptr %p
  br label %done
done:
  ret void
}

; CHECK-LABEL: @two_cases_for_one_block(
; CHECK: store i32 3
define void @two_cases_for_one_block(ptr %p) {
entry:
  %v = load i32, ptr %p
  switch i32 %v, label %done [ i32 3, label %set
                               i32 9, label %set ]
set:
  store i32 3, ptr %p
  br label %done
done:
  ret void
}
