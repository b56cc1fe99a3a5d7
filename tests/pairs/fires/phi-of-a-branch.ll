; The rule has a select, and the PHI matches it.

; CHECK-LABEL: @src(
; CHECK-NOT: fcmp
; CHECK: ret i1 %c
; CHECK-LABEL: @tgt(
define i1 @src(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %p = phi half [ 1.0, %then ], [ 3.0, %entry ]
  %r = fcmp olt half %p, 2.0
  ret i1 %r
}

define i1 @tgt(i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  ret i1 %c
}
