; ARGS: --passes unfold-selects

; Weights carry over, only the doubtful condition is frozen, and the select stays for its other user.
define void @weights_and_users(i1 noundef %sure, i1 %doubtful) {
entry:
  %inner = select i1 %doubtful, i32 1, i32 2
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %outer, %step ]
  %other = phi i32 [ 7, %entry ], [ %state, %step ]
  switch i32 %state, label %exit [ i32 0, label %step ]
step:
  %outer = select i1 %sure, i32 0, i32 %inner, !prof !0
  call void @see(i32 %outer, i32 %other)
  br label %loop
exit:
  ret void
}

; The select arrives by two edges of one switch.
define void @parallel_edges(i1 noundef %c, i32 %x) {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %next, %step ], [ %next, %step ]
  switch i32 %state, label %exit [ i32 0, label %step ]
step:
  %next = select i1 %c, i32 0, i32 1
  switch i32 %x, label %exit [ i32 3, label %loop  i32 5, label %loop ]
exit:
  ret void
}

; This is `select %c, 1, 5`.
define void @disguised(i1 noundef %c) {
entry:
  br label %loop
loop:
  %state = phi i32 [ 0, %entry ], [ %next, %step ]
  switch i32 %state, label %exit [ i32 1, label %step ]
step:
  %mask = sext i1 %c to i32
  %scaled = shl i32 %mask, 2
  %next = add i32 %scaled, 5
  br label %loop
exit:
  ret void
}

declare void @see(i32, i32)

!0 = !{!"branch_weights", i32 9, i32 1}
