; Constants that differ by lane, and a shuffle.

; CHECK-LABEL: @src(
; CHECK-NEXT: add <2 x i8> %x, <i8 7, i8 5>
; CHECK-NEXT: ret
; CHECK-LABEL: @tgt(
define <2 x i8> @src(<2 x i8> %x) {
  %s = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %a = add <2 x i8> %s, <i8 5, i8 7>
  %r = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  ret <2 x i8> %r
}

define <2 x i8> @tgt(<2 x i8> %x) {
  %r = add <2 x i8> %x, <i8 7, i8 5>
  ret <2 x i8> %r
}
