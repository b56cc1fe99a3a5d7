; GEPs match as bases and offsets, whatever their source types.

; CHECK-LABEL: @src(
; CHECK-NEXT: ret i1 true
; CHECK-LABEL: @tgt(
define i1 @src(ptr %p) {
  %a = getelementptr inbounds i32, ptr %p, i64 1
  %b = getelementptr inbounds [4 x i16], ptr %p, i64 0, i64 3
  %r = icmp ult ptr %a, %b
  ret i1 %r
}

define i1 @tgt(ptr %p) {
  ret i1 true
}
