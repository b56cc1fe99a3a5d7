; ARGS: --passes thread-switches

; The path that reads its state keeps the switch.
define void @partly_known() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ 1, %first ], [ %read, %second ]
  call void @see(i32 %state)
  switch i32 %state, label %exit [ i32 0, label %first  i32 1, label %second ]
first:
  call void @see(i32 10)
  br label %loop
second:
  %read = call i32 @read()
  br label %loop
exit:
  ret void
}

; The states take turns, so the cases run in the order 0, 1, 0, 1.
define void @two_carriers() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %waiting, %latch ]
  %waiting = phi i32 [ 1, %entry ], [ %state, %latch ]
  switch i32 %state, label %latch [ i32 0, label %first ]
first:
  call void @see(i32 %waiting)
  br label %latch
latch:
  call void @see(i32 %state)
  br label %loop
}

declare void @see(i32)
declare i32 @read()
