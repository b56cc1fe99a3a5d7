; The loop writes memory.

define void @src(ptr %p, i8 noundef %t, i8 %n) {
entry:
  br label %loop
loop:
  %a = phi i8 [ 0, %entry ], [ %a.next, %loop ]
  %b = phi i8 [ %t, %entry ], [ %b.next, %loop ]
  store i8 %b, ptr %p
  %a.next = add i8 %a, 1
  %b.next = add i8 %b, 1
  %go = icmp ne i8 %a.next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

define void @tgt(ptr %p, i8 noundef %t, i8 %n) {
entry:
  br label %loop
loop:
  %a = phi i8 [ 0, %entry ], [ %a.next, %loop ]
  %sum = add i8 %a, %t
  store i8 %sum, ptr %p
  %a.next = add i8 %a, 1
  %go = icmp ne i8 %a.next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}
