; PHIs change type around invokes and pads, and their casts stand where they may.
; ARGS: --cost size
target datalayout = "n8:16:32:64"

; CHECK-LABEL: define i8 @into_a_landing_pad(
; CHECK-NOT: i64
; CHECK: phi i8
; CHECK-NEXT: landingpad
define i8 @into_a_landing_pad(i8 %a, i8 %b) personality ptr @personality {
entry:
  %x = zext i8 %a to i64
  invoke void @effect() to label %again unwind label %pad
again:
  %y = sext i8 %b to i64
  invoke void @effect() to label %done unwind label %pad
done:
  ret i8 0
pad:
  %p = phi i64 [ %x, %entry ], [ %y, %again ]
  %caught = landingpad { ptr, i32 } cleanup
  %r = trunc i64 %p to i8
  ret i8 %r
}

; The result of the invoke exists only on the edge, where no cast can stand.
; CHECK-LABEL: define i8 @result_on_the_edge(
; CHECK: phi i64
define i8 @result_on_the_edge(i1 %c) personality ptr @personality {
entry:
  br i1 %c, label %call, label %join
call:
  %x = invoke i64 @wide() to label %join unwind label %pad
join:
  %p = phi i64 [ 7, %entry ], [ %x, %call ]
  %r = trunc i64 %p to i8
  ret i8 %r
pad:
  %caught = landingpad { ptr, i32 } cleanup
  ret i8 0
}

; CHECK-LABEL: define i8 @before_a_catchswitch(
; CHECK: phi
; CHECK-NEXT: catchswitch
define i8 @before_a_catchswitch(i8 %a) personality ptr @personality {
entry:
  %x = zext i8 %a to i64
  invoke void @effect() to label %again unwind label %dispatch
again:
  invoke void @effect() to label %done unwind label %dispatch
dispatch:
  %p = phi i64 [ %x, %entry ], [ 3, %again ]
  %switch = catchswitch within none [ label %handler ] unwind to caller
handler:
  %catch = catchpad within %switch []
  %r = trunc i64 %p to i8
  catchret from %catch to label %caught
caught:
  ret i8 %r
done:
  ret i8 0
}

declare void @effect()
declare i64 @wide()
declare i32 @personality(...)
