; ARGS: --passes simplify-cfg,simplify-phis

define i32 @constant_branches(i32 %x) {
entry:
  switch i32 2, label %dead [ i32 2, label %empty ]
empty:
  br label %test
test:
  br i1 false, label %dead, label %join
dead:
  call void @see(i32 0)
  br label %join
join:
  %r = phi i32 [ %x, %test ], [ 9, %dead ]
  ret i32 %r
}

; %same never changes, %twin counts with %count, and %unused feeds only itself.
define i32 @loop_phis(i32 %x) {
entry:
  br label %loop
loop:
  %same = phi i32 [ %x, %entry ], [ %same, %loop ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %loop ]
  %twin = phi i32 [ 0, %entry ], [ %twin.next, %loop ]
  %unused = phi i32 [ 1, %entry ], [ %unused.next, %loop ]
  call void @see(i32 %twin)
  %count.next = add i32 %count, 1
  %twin.next = add i32 %twin, 1
  %unused.next = mul i32 %unused, 3
  %more = icmp ult i32 %count.next, %same
  br i1 %more, label %loop, label %exit
exit:
  ret i32 %same
}

; %x may be poison, so it can stand for poison but not for undef.
define i1 @joins(i1 %c, i32 %x) {
entry:
  br i1 %c, label %then, label %join
then:
  call void @see(i32 0)
  br label %join
join:
  %restated = phi i1 [ true, %then ], [ false, %entry ]
  %or.poison = phi i32 [ %x, %then ], [ poison, %entry ]
  %or.undef = phi i32 [ %x, %then ], [ undef, %entry ]
  call void @see(i32 %or.poison)
  call void @see(i32 %or.undef)
  ret i1 %restated
}

declare void @see(i32)
