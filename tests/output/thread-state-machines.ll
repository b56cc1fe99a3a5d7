; Only the first machine may be threaded. The others keep their select too.
; ARGS: -mtriple=x86_64-unknown-linux-gnu

define i32 @threaded() {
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

define i32 @small() optsize {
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

define i32 @convergent() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %next, %first ], [ 0, %second ]
  %count = phi i32 [ 0, %entry ], [ %more, %first ], [ %more, %second ]
  %more = add i32 %count, 1
  call void @effect() convergent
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

define i32 @unique() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %next, %first ], [ 0, %second ]
  %count = phi i32 [ 0, %entry ], [ %more, %first ], [ %more, %second ]
  %more = add i32 %count, 1
  call void @effect() noduplicate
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

define i32 @address_taken() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %next, %first ], [ 0, %second ]
  %count = phi i32 [ 0, %entry ], [ %more, %first ], [ %more, %second ]
  %more = add i32 %count, 1
  store ptr blockaddress(@address_taken, %loop), ptr @label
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

define i32 @scoped() {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %next, %first ], [ 0, %second ]
  %count = phi i32 [ 0, %entry ], [ %more, %first ], [ %more, %second ]
  %more = add i32 %count, 1
  call void @llvm.experimental.noalias.scope.decl(metadata !0)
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

@label = global ptr null

declare i1 @poll()
declare void @effect()
declare void @llvm.experimental.noalias.scope.decl(metadata)

!0 = !{!1}
!1 = distinct !{!1, !2}
!2 = distinct !{!2}
