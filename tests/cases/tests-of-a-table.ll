; ARGS: --cost size
@sizes = constant [6 x i16] [i16 1, i16 5, i16 9, i16 5, i16 3, i16 8]

; CHECK-LABEL: define i1 @one_entry(
; CHECK-NEXT: icmp eq i64 %0, 2
; CHECK-NEXT: ret
define i1 @one_entry(i64 %i) {
  %p = getelementptr inbounds i16, ptr @sizes, i64 %i
  %v = load i16, ptr %p
  %r = icmp ugt i16 %v, 8
  ret i1 %r
}

; Entries 1, 2, 3 and 5 pass, which are the bits of 46.
; CHECK-LABEL: define i1 @scattered_entries(
; CHECK-NEXT: lshr i64 46, %0
; CHECK-NEXT: trunc
; CHECK-NEXT: ret
define i1 @scattered_entries(i64 %i) {
  %p = getelementptr inbounds i16, ptr @sizes, i64 %i
  %v = load i16, ptr %p
  %r = icmp ugt i16 %v, 4
  ret i1 %r
}

; The index 2 + 2^63 leads to the same entry as 2.
; CHECK-LABEL: define i1 @offset_may_wrap(
; CHECK: load i16
define i1 @offset_may_wrap(i64 %i) {
  %p = getelementptr i16, ptr @sizes, i64 %i
  %v = load i16, ptr %p
  %r = icmp ugt i16 %v, 8
  ret i1 %r
}

; CHECK-LABEL: define i1 @no_table(
; CHECK-NEXT: load volatile
; CHECK-NEXT: icmp
define i1 @no_table(ptr %p) {
  %v = load volatile i16, ptr %p
  %r = icmp ugt i16 %v, 8
  ret i1 %r
}
