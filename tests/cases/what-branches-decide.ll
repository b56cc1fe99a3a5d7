; ARGS: --cost size
declare void @effect()

; CHECK-LABEL: define i32 @phi_as_select(
; CHECK-NEXT: call i32 @llvm.umin
; CHECK-NEXT: ret
define i32 @phi_as_select(i32 %x, i32 %y) {
entry:
  %less = icmp ult i32 %x, %y
  br i1 %less, label %yes, label %join
yes:
  br label %join
join:
  %r = phi i32 [ %x, %yes ], [ %y, %entry ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @division_stays_in_its_arm(
; CHECK: br i1
; CHECK: udiv
; CHECK: phi
define i32 @division_stays_in_its_arm(i32 %x, i32 %y) {
entry:
  %zero = icmp eq i32 %y, 0
  br i1 %zero, label %join, label %divide
divide:
  %q = udiv i32 %x, %y
  br label %join
join:
  %r = phi i32 [ %q, %divide ], [ 0, %entry ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @order_in_a_guard(
; CHECK: ret i32 %1
; CHECK: call i32 @llvm.umin
define i32 @order_in_a_guard(i32 %x, i32 %y) {
  %above = icmp ugt i32 %x, %y
  br i1 %above, label %inside, label %outside
inside:
  %a = add i32 %x, -1
  %b = call i32 @llvm.umin.i32(i32 %a, i32 %y)
  ret i32 %b
outside:
  %c = add i32 %x, -1
  %d = call i32 @llvm.umin.i32(i32 %c, i32 %y)
  ret i32 %d
}

; CHECK-LABEL: define i1 @edge_by_edge(
; CHECK-NOT: icmp ugt
; CHECK-NOT: phi i32
define i1 @edge_by_edge(i32 %x, i32 %y, i1 %c) {
entry:
  %small = icmp ult i32 %x, 10
  br i1 %small, label %join, label %large
large:
  %odd = or i32 %y, 100
  call void @effect()
  br i1 %c, label %join, label %exit
exit:
  ret i1 %c
join:
  %p = phi i32 [ %x, %entry ], [ %odd, %large ]
  call void @effect()
  %r = icmp ugt i32 %p, 50
  ret i1 %r
}

; CHECK-LABEL: define i32 @two_phis(
; CHECK-NOT: add
; CHECK: ret
define i32 @two_phis(i1 %c, i32 %x, i32 %y) {
entry:
  br i1 %c, label %yes, label %join
yes:
  call void @effect()
  br label %join
join:
  %a = phi i32 [ 0, %yes ], [ %y, %entry ]
  %b = phi i32 [ 0, %entry ], [ %x, %yes ]
  %r = add i32 %a, %b
  ret i32 %r
}

; CHECK-LABEL: define i32 @settled_after_one_trip(
; CHECK-NOT: phi
; CHECK: or i32 %0, %1
define i32 @settled_after_one_trip(i32 %start, i32 %bits, ptr %flag) {
entry:
  br label %loop
loop:
  %state = phi i32 [ %start, %entry ], [ %next, %loop ]
  %next = or i32 %state, %bits
  %again = load volatile i1, ptr %flag
  br i1 %again, label %loop, label %done
done:
  ret i32 %next
}

; CHECK-LABEL: define void @false_assumption(
; CHECK-NEXT: unreachable
define void @false_assumption() {
  call void @llvm.assume(i1 false)
  call void @effect()
  ret void
}

; CHECK-LABEL: define i32 @dead_case(
; CHECK: switch
; CHECK-NEXT: i32 2, label
; CHECK-NEXT: i32 4, label
; CHECK-NEXT: ], !prof ![[WEIGHTS:[0-9]+]]
define i32 @dead_case(i32 %x) {
  %even = and i32 %x, 6
  switch i32 %even, label %other [ i32 2, label %two
                                   i32 3, label %three
                                   i32 4, label %four ], !prof !0
two:
  ret i32 20
three:
  ret i32 30
four:
  ret i32 40
other:
  ret i32 0
}

; CHECK-LABEL: define i32 @switch_on_a_select(
; CHECK-NEXT: br i1 %0
define i32 @switch_on_a_select(i1 %c) {
  %tag = select i1 %c, i8 3, i8 1
  switch i8 %tag, label %other [ i8 2, label %never
                                 i8 3, label %three ]
never:
  ret i32 -1
three:
  ret i32 10
other:
  ret i32 20
}

; CHECK: ![[WEIGHTS]] = !{!"branch_weights", i32 1, i32 2, i32 4}
!0 = !{!"branch_weights", i32 1, i32 2, i32 3, i32 4}
