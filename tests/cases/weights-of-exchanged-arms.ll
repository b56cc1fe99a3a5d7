; The weights of a select are in the order of its arms, so they may not stay as they are when the arms change places.
; ARGS: --cost size
; THEN: verify

; CHECK: select i1 %k, i32 %a, i32 %b, !prof ![[RARELY:[0-9]+]]
; CHECK-NOT: select i1 %c, i32 %a, i32 %b, !prof ![[RARELY]]{{$}}
define i32 @names_the_weights(i1 %k, i32 %a, i32 %b) noinline optnone {
  %s = select i1 %k, i32 %a, i32 %b, !prof !0
  ret i32 %s
}
declare void @use(i32, i32)
define void @f(i1 %c, i32 %a, i32 %b) {
  %not = xor i1 %c, true
  %mostly_a = select i1 %not, i32 %b, i32 %a, !prof !0
  %same = select i1 %c, i32 %a, i32 %b
  call void @use(i32 %mostly_a, i32 %same)
  ret void
}
!0 = !{!"branch_weights", i32 1, i32 2000}
