; ARGS: --cost x86-64-size

define i32 @machine() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %next, %first ], [ 0, %second ]
  %count = phi i32 [ 0, %entry ], [ %more, %first ], [ %more, %second ]
  %more = add i32 %count, 1
  switch i32 %state, label %exit [ i32 0, label %first  i32 1, label %second ]
first:
  %c = call noundef i1 @poll()
  %next = select i1 %c, i32 1, i32 2
  br label %loop
second:
  call void @effect()
  br label %loop
exit:
  ret i32 %more
}

declare i1 @poll()
declare void @effect()
