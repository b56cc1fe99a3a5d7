; Two recurrences are not the same if one may be less accurate.
; ARGS: --cost size

; CHECK: fdiv float %{{[0-9]+}}, %1{{$}}
declare void @use(float, float)
define void @f(float %x, float %d, i1 %c) {
entry:
  br label %loop
loop:
  %a = phi float [ %x, %entry ], [ %a1, %loop ]
  %b = phi float [ %x, %entry ], [ %b1, %loop ]
  call void @use(float %a, float %b)
  %a1 = fdiv float %a, %d, !fpmath !0
  %b1 = fdiv float %b, %d
  br i1 %c, label %loop, label %exit
exit:
  ret void
}
!0 = !{float 2.5}

; CHECK-LABEL: define void @unknown_metadata(
; CHECK-COUNT-2: phi i32
; CHECK-COUNT-2: load i32
declare void @take(i32, i32, i32, i32)
define void @unknown_metadata(i32 %x, ptr %p, i1 %c) {
entry:
  br i1 %c, label %then, label %join
then:
  br label %join
join:
  %a = phi i32 [ %x, %entry ], [ 1, %then ], !vendor.promise !0
  %b = phi i32 [ %x, %entry ], [ 1, %then ]
  %first = load i32, ptr %p, !vendor.promise !0
  %second = load i32, ptr %p
  call void @take(i32 %a, i32 %b, i32 %first, i32 %second)
  ret void
}

; `!fpmath` is not valid on a PHI of integers.
; CHECK-LABEL: define float @moved_out(
; CHECK: phi i32 {{.*}}]{{$}}
define float @moved_out(i32 %x, i32 %y, i1 %c) {
  br i1 %c, label %then, label %else
then:
  %a = sitofp i32 %x to float
  br label %join
else:
  %b = sitofp i32 %y to float
  br label %join
join:
  %r = phi float [ %a, %then ], [ %b, %else ], !fpmath !0
  ret float %r
}
