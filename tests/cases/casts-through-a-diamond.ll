; The select for a PHI and its arms count as the input's, so casts sink through them and the branch goes.
; ARGS: --cost size

; CHECK-LABEL: @narrow(
; CHECK-NOT: br
; CHECK: add i8
; CHECK-NEXT: select i1 %2, i8
; CHECK-NEXT: ret i8
define i8 @narrow(i8 %x, i8 %y, i1 %k) {
entry:
  %a = zext i8 %x to i32
  %b = zext i8 %y to i32
  br i1 %k, label %then, label %join
then:
  %sum = add i32 %a, %b
  br label %join
join:
  %p = phi i32 [ %sum, %then ], [ %a, %entry ]
  %t = trunc i32 %p to i8
  ret i8 %t
}

; CHECK-LABEL: @hoist(
; CHECK-NOT: br
; CHECK: select i1 %2, i8 %1, i8 %0
; CHECK-NEXT: zext i8
; CHECK-NEXT: ret i32
define i32 @hoist(i8 %x, i8 %y, i1 %k) {
entry:
  %a = zext i8 %x to i32
  br i1 %k, label %then, label %join
then:
  %b = zext i8 %y to i32
  br label %join
join:
  %p = phi i32 [ %b, %then ], [ %a, %entry ]
  ret i32 %p
}
