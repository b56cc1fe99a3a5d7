; A PHI that the fold does not look into is a variable.

; CHECK-LABEL: @src(
; CHECK-NOT: fneg
; CHECK: ret float %p
; CHECK-LABEL: @tgt(
define float @src(i8 %k, float %x, float %y) {
entry:
  switch i8 %k, label %join [ i8 1, label %one
                             i8 2, label %two ]
one:
  br label %join
two:
  br label %join
join:
  %p = phi float [ %x, %entry ], [ %y, %one ], [ 1.0, %two ]
  %n = fneg float %p
  %r = fneg float %n
  ret float %r
}

define float @tgt(i8 %k, float %x, float %y) {
entry:
  switch i8 %k, label %join [ i8 1, label %one
                             i8 2, label %two ]
one:
  br label %join
two:
  br label %join
join:
  %p = phi float [ %x, %entry ], [ %y, %one ], [ 1.0, %two ]
  ret float %p
}
