; These hold as written, and a rule cannot say them.

; CHECK: proved as written
; CHECK: differs between lanes
define <2 x i8> @src_lanes(<2 x i8> %x) {
  %r = mul <2 x i8> %x, <i8 2, i8 4>
  ret <2 x i8> %r
}

define <2 x i8> @tgt_lanes(<2 x i8> %x) {
  %r = shl <2 x i8> %x, <i8 1, i8 2>
  ret <2 x i8> %r
}

; CHECK: proved as written
; CHECK: nothing to match
define i8 @src1(i8 %0) {
  ret i8 %0
}

define i8 @tgt1(i8 %0) {
  %2 = and i8 %0, %0
  ret i8 %2
}

; CHECK: proved as written
; CHECK: the matched `freeze` gives
define i8 @src_freeze(i8 %x) {
  %s = add nsw i8 %x, 1
  %f = freeze i8 %s
  ret i8 %f
}

define i8 @tgt_freeze(i8 %x) {
  %f = freeze i8 %x
  %s = add i8 %f, 1
  ret i8 %s
}

; CHECK: proved as written
define i16 @src_bytes(<2 x i8> %x) {
  %s = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}

define i16 @tgt_bytes(<2 x i8> %x) {
  %w = bitcast <2 x i8> %x to i16
  %r = call i16 @llvm.bswap.i16(i16 %w)
  ret i16 %r
}

; CHECK: exit 0
