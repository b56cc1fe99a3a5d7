; Loops whose PHIs look like those of a rule about recurrences, and are not.

@format = constant [4 x i8] c"%d \00"
declare i32 @printf(ptr, ...)

define void @show(i8 %x) noinline {
  %wide = sext i8 %x to i32
  call i32 (ptr, ...) @printf(ptr @format, i32 %wide)
  ret void
}

; The counters step alike, but in two loops.
define void @two_loops(i8 %n) noinline {
entry:
  br label %outer
outer:
  %a = phi i8 [ 0, %entry ], [ %a.next, %latch ]
  br label %inner
inner:
  %b = phi i8 [ 5, %outer ], [ %b.next, %inner ]
  call void @show(i8 %b)
  %b.next = add i8 %b, 1
  %again = icmp ult i8 %b.next, 8
  br i1 %again, label %inner, label %latch
latch:
  %a.next = add i8 %a, 1
  %go = icmp ult i8 %a.next, %n
  br i1 %go, label %outer, label %exit
exit:
  ret void
}

; The operand is a value of the loop, below a branch that tells something of it.
define void @varies_in_a_region(i8 %s, i8 %n) noinline {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %next, %body ]
  %p = phi i8 [ %s, %entry ], [ %or, %body ]
  %go = icmp ult i8 %i, %n
  br i1 %go, label %body, label %exit
body:
  %bit = shl i8 1, %i
  %or = or i8 %p, %bit
  call void @show(i8 %or)
  %next = add i8 %i, 1
  br label %loop
exit:
  ret void
}

; One way back skips the step of %b.
define void @two_steps(i8 %n) noinline {
entry:
  br label %loop
loop:
  %a = phi i8 [ 0, %entry ], [ %a.next, %loop ], [ %a.next, %odd ]
  %b = phi i8 [ 0, %entry ], [ %b, %loop ], [ %b.next, %odd ]
  call void @show(i8 %b)
  %a.next = add i8 %a, 1
  %is.odd = trunc i8 %a to i1
  br i1 %is.odd, label %odd, label %loop
odd:
  %b.next = add i8 %b, 1
  %go = icmp ult i8 %a.next, %n
  br i1 %go, label %loop, label %exit
exit:
  ret void
}

; The cycle through %side has two entries, and brings %head another start each time.
define void @irreducible(i8 %s, i1 %c) noinline {
entry:
  br i1 %c, label %head, label %side
side:
  %y = phi i8 [ 1, %entry ], [ %y.next, %head ]
  %q = phi i8 [ %s, %entry ], [ %or, %head ]
  br label %head
head:
  %z = phi i8 [ 1, %entry ], [ %y, %side ]
  %p = phi i8 [ %s, %entry ], [ %q, %side ]
  %or = or i8 %p, %z
  call void @show(i8 %or)
  %y.next = shl i8 %z, 1
  %go = icmp ult i8 %y.next, 32
  br i1 %go, label %side, label %exit
exit:
  ret void
}

; The step of %a shares the instruction of a duplicate that may wrap. %a is still poison from then on, and is not
; negative unless it is, while %b goes on below zero.
define void @shared_step(i8 %n, ptr %out) noinline {
entry:
  br label %loop
loop:
  %a = phi i8 [ 0, %entry ], [ %a.next, %loop ]
  %b = phi i8 [ 1, %entry ], [ %b.next, %loop ]
  %turns = phi i8 [ %n, %entry ], [ %left, %loop ]
  %sign = ashr i8 %b, 7
  call void @show(i8 %sign)
  %plain = add i8 %a, 50
  store volatile i8 %plain, ptr %out
  %a.next = add nsw i8 %a, 50
  %b.next = add i8 %b, 50
  %left = lshr i8 %turns, 1
  %go = icmp ne i8 %left, 0
  br i1 %go, label %loop, label %exit
exit:
  call void @show(i8 %b)
  ret void
}

define i32 @main() {
  %cell = alloca i8
  call void @two_loops(i8 3)
  call void @varies_in_a_region(i8 64, i8 5)
  call void @two_steps(i8 9)
  call void @irreducible(i8 64, i1 true)
  call void @irreducible(i8 64, i1 false)
  call void @shared_step(i8 63, ptr %cell)
  ret i32 0
}
