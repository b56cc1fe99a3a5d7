; A PHI takes the arm of a select that the branch on its edge has chosen.
; ARGS: --passes simplify-phis
; THEN: verify

; CHECK-LABEL: define i32 @all_hold(
; CHECK: phi i32 [ %x, %entry ]
define i32 @all_hold(i1 %a, i1 %b, i32 %x, i32 %y, i32 %z) {
entry:
  %chosen = select i1 %a, i32 %x, i32 %y
  %test = select i1 %b, i1 %a, i1 false
  br i1 %test, label %join, label %other
other:
  call void @effect()
  br label %join
join:
  %r = phi i32 [ %chosen, %entry ], [ %z, %other ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @none_holds(
; CHECK: phi i32 [ %y, %entry ]
define i32 @none_holds(i1 %a, i1 %b, i32 %x, i32 %y, i32 %z) {
entry:
  %chosen = select i1 %a, i32 %x, i32 %y
  %test = or i1 %a, %b
  br i1 %test, label %other, label %join
other:
  call void @effect()
  br label %join
join:
  %r = phi i32 [ %chosen, %entry ], [ %z, %other ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @one_fails(
; CHECK: phi i32 [ %chosen, %entry ]
define i32 @one_fails(i1 %a, i1 %b, i32 %x, i32 %y, i32 %z) {
entry:
  %chosen = select i1 %a, i32 %x, i32 %y
  %test = and i1 %a, %b
  br i1 %test, label %other, label %join
other:
  call void @effect()
  br label %join
join:
  %r = phi i32 [ %chosen, %entry ], [ %z, %other ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @one_holds(
; CHECK: phi i32 [ %chosen, %entry ]
define i32 @one_holds(i1 %a, i1 %b, i32 %x, i32 %y, i32 %z) {
entry:
  %chosen = select i1 %a, i32 %x, i32 %y
  %test = select i1 %a, i1 true, i1 %b
  br i1 %test, label %join, label %other
other:
  call void @effect()
  br label %join
join:
  %r = phi i32 [ %chosen, %entry ], [ %z, %other ]
  ret i32 %r
}

; Other users could see another zero than the arm is.
; CHECK-LABEL: define float @either_zero(
; CHECK: phi float [ %chosen, %entry ]
define float @either_zero(i1 %a, i1 %b, float %x, float %y, float %z) {
entry:
  %chosen = select nsz i1 %a, float %x, float %y
  %test = and i1 %a, %b
  br i1 %test, label %join, label %other
other:
  call void @effect()
  br label %join
join:
  %r = phi float [ %chosen, %entry ], [ %z, %other ]
  ret float %r
}

; CHECK-LABEL: define i32 @both_edges(
; CHECK: select i1 %a, i32 %x, i32 %y
define i32 @both_edges(i1 %a, i32 %x, i32 %y) {
entry:
  %chosen = select i1 %a, i32 %x, i32 %y
  br i1 %a, label %join, label %join
join:
  %r = phi i32 [ %chosen, %entry ], [ %chosen, %entry ]
  ret i32 %r
}

declare void @effect()
