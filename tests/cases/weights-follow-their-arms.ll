; The weights of a select change places with its arms, and go when it comes to decide something else.
; ARGS: --cost size
; THEN: verify

; CHECK: select i1 %c, i32 %a, i32 %b, !prof ![[MOSTLY:[0-9]+]]
define i32 @exchanged(i1 %c, i32 %a, i32 %b) {
  %not = xor i1 %c, true
  %r = select i1 %not, i32 %b, i32 %a, !prof !0
  ret i32 %r
}

; CHECK-LABEL: define i32 @with_other_arms(
; CHECK: select i1 %c, i32 %a, i32 %b{{$}}
define i32 @with_other_arms(i1 %c, i32 %a, i32 %b) {
  %not = xor i1 %c, true
  %inner = select i1 %c, i32 %a, i32 7
  %r = select i1 %not, i32 %b, i32 %inner, !prof !0
  ret i32 %r
}
; CHECK: ![[MOSTLY]] = !{!"branch_weights", i32 2000, i32 1}
!0 = !{!"branch_weights", i32 1, i32 2000}
