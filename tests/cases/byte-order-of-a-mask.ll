; A `bitcast` that regroups lanes follows the byte order, and a big-endian triple without a data layout is still big-endian.
; ARGS: --cost size
; THEN: verify

; CHECK-LABEL: define <2 x i16> @f(
; CHECK-NOT: <i16 513, i16 1027>
target triple = "powerpc64-unknown-linux-gnu"
define <2 x i16> @f(<2 x i16> %x) {
  %bytes = bitcast <2 x i16> %x to <4 x i8>
  %flipped = xor <4 x i8> %bytes, <i8 1, i8 2, i8 3, i8 4>
  %r = bitcast <4 x i8> %flipped to <2 x i16>
  ret <2 x i16> %r
}
