; What holds in every turn of a loop, and what only seems to.
; ARGS: --cost size
target datalayout = "e-i64:64-n8:16:32:64"

declare i1 @more()
declare void @use(i1)
declare i32 @next()

; CHECK-LABEL: @tally(
; CHECK: call void @use(i1 true)
define void @tally(i32 %n) {
entry:
  br label %loop
loop:
  %i = phi i32 [ 0, %entry ], [ %i.next, %body ]
  %count = phi i32 [ 0, %entry ], [ %count.next, %body ]
  %go = icmp ult i32 %i, %n
  br i1 %go, label %body, label %done
body:
  %below = icmp ult i32 %count, %n
  call void @use(i1 %below)
  %hit = call i1 @more()
  %step = zext i1 %hit to i32
  %count.next = add i32 %count, %step
  %i.next = add i32 %i, 1
  br label %loop
done:
  ret void
}

; The counter is poison once it has wrapped, and no branch looks at it. The tally goes on beyond it.
; CHECK-LABEL: @tally_beside_a_poisoned_counter(
; CHECK: icmp sgt i8
define void @tally_beside_a_poisoned_counter() {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %loop ]
  %count = phi i8 [ 0, %entry ], [ %count.next, %loop ]
  %behind = icmp sle i8 %count, %i
  call void @use(i1 %behind)
  %positive = icmp sgt i8 %count, -1
  call void @use(i1 %positive)
  %count.next = add i8 %count, 1
  %i.next = add nuw nsw i8 %i, 1
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  ret void
}

; CHECK-LABEL: @only_shrinks(
; CHECK: call void @use(i1 true)
define void @only_shrinks(i32 %top) {
entry:
  br label %loop
loop:
  %at = phi i32 [ %top, %entry ], [ %parent, %loop ]
  %within = icmp ule i32 %at, %top
  call void @use(i1 %within)
  %parent = lshr i32 %at, 1
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  ret void
}

; A step of two may jump over the limit.
; CHECK-LABEL: @misses_its_limit(
; CHECK: icmp ult i8
define void @misses_its_limit(i8 %n) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %body ]
  %end = icmp eq i8 %i, %n
  br i1 %end, label %done, label %body
body:
  %below = icmp ult i8 %i, %n
  call void @use(i1 %below)
  %i.next = add i8 %i, 2
  br label %loop
done:
  ret void
}

; CHECK-LABEL: @cycle_with_two_entries(
; CHECK: call void @use(i1 true)
define void @cycle_with_two_entries(i32 %n, i1 %c) {
entry:
  br i1 %c, label %left, label %right
left:
  %a = phi i32 [ %n, %entry ], [ %b.half, %right ]
  %within = icmp ule i32 %a, %n
  call void @use(i1 %within)
  %go = call i1 @more()
  br i1 %go, label %right, label %done
right:
  %b = phi i32 [ 0, %entry ], [ %a, %left ]
  %b.half = lshr i32 %b, 1
  br label %left
done:
  ret void
}

; CHECK-LABEL: @constant_only_if_assumed(
; CHECK: ret i32 1
define i32 @constant_only_if_assumed() {
entry:
  br label %loop
loop:
  %x = phi i32 [ 1, %entry ], [ %y, %latch ]
  %other = icmp ne i32 %x, 1
  br i1 %other, label %change, label %latch
change:
  %new = call i32 @next()
  br label %latch
latch:
  %y = phi i32 [ %new, %change ], [ %x, %loop ]
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  ret i32 %y
}

; CHECK-LABEL: @equal_though_they_feed_each_other(
; CHECK: ret i32 0
define i32 @equal_though_they_feed_each_other(i32 %start) {
entry:
  br label %loop
loop:
  %x = phi i32 [ %start, %entry ], [ %x.next, %loop ]
  %y = phi i32 [ %y.next, %loop ], [ %start, %entry ]
  %s = call i32 @next()
  %p = mul i32 %y, %s
  %x.next = xor i32 %p, %x
  %q = mul i32 %s, %x
  %y.next = xor i32 %y, %q
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  %r = sub i32 %x, %y
  ret i32 %r
}

; `%i <= %r` holds in every turn. But the loop may end before it divides, and `%b` may be zero then.
; CHECK-LABEL: @bounded_by_a_division_that_may_not_run(
; CHECK: call void @llvm.trap()
define i8 @bounded_by_a_division_that_may_not_run(i8 noundef %a, i8 noundef %b) {
entry:
  br label %loop
loop:
  %i = phi i8 [ 0, %entry ], [ %i.next, %step ]
  %go = call i1 @more()
  br i1 %go, label %body, label %done
body:
  %r = urem i8 %a, %b
  %within = icmp ule i8 %i, %r
  br i1 %within, label %test, label %fail
test:
  %again = icmp ult i8 %i, %r
  br i1 %again, label %step, label %done
step:
  %i.next = add i8 %i, 1
  br label %loop
done:
  %below = icmp ult i8 %i, %b
  br i1 %below, label %fine, label %fail
fine:
  ret i8 %i
fail:
  call void @llvm.trap()
  unreachable
}

; The first call stands in for the second, whose sum may wrap.
; CHECK-LABEL: @call_that_stands_for_one_with_fewer_flags(
; CHECK: ret i8 %
define i8 @call_that_stands_for_one_with_fewer_flags(i8 noundef %start, i8 noundef %z, ptr %out) {
entry:
  br label %loop
loop:
  %x = phi i8 [ %start, %entry ], [ %wrapping, %loop ]
  %wrapping = add i8 %x, 1
  %exact = add nsw i8 %x, 1
  %first = call range(i8 -128, 127) i8 @llvm.smax.i8(i8 %exact, i8 %z)
  store i8 %first, ptr %out
  %second = call range(i8 -128, 127) i8 @llvm.smax.i8(i8 %wrapping, i8 %z)
  %order = call i8 @llvm.scmp.i8.i8(i8 %second, i8 %x)
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  ret i8 %order
}

; The two minima are the same number. At 20 the one that was tested is a value, and the other is poison.
; CHECK-LABEL: @start_that_promises_more_than_what_was_tested(
; CHECK: freeze i64
define i64 @start_that_promises_more_than_what_was_tested(ptr noundef %p, i64 noundef %y, i64 noundef %z) {
entry:
  %address = ptrtoint ptr %p to i64
  %sum = add i64 %address, %y
  %tested = call range(i64 0, 100) i64 @llvm.umin.i64(i64 %sum, i64 %z)
  %small = icmp ult i64 %tested, 50
  br i1 %small, label %before, label %never
before:
  %q = getelementptr i8, ptr %p, i64 %y
  %same = ptrtoint ptr %q to i64
  %start = call range(i64 0, 10) i64 @llvm.umin.i64(i64 %same, i64 %z)
  br label %loop
loop:
  %i = phi i64 [ %start, %before ], [ %i.next, %loop ]
  %frozen = freeze i64 %i
  %i.next = add i64 %i, 1
  %go = call i1 @more()
  br i1 %go, label %loop, label %done
done:
  ret i64 %frozen
never:
  ret i64 0
}
