; Lanes are followed through shuffles, and rules about integers serve constants that differ by lane.
; ARGS: --cost size

target datalayout = "e"

define <4 x i8> @swizzle_by_hand(<4 x i8> %x, <4 x i8> %y) {
  %a = extractelement <4 x i8> %x, i32 3
  %b = insertelement <4 x i8> %y, i8 %a, i32 0
  %c = shufflevector <4 x i8> %b, <4 x i8> poison, <4 x i32> <i32 0, i32 0, i32 2, i32 2>
  ret <4 x i8> %c
}

define <2 x i16> @halves(i32 %x) {
  %low = trunc i32 %x to i16
  %shifted = lshr i32 %x, 16
  %high = trunc i32 %shifted to i16
  %a = insertelement <2 x i16> poison, i16 %low, i32 0
  %b = insertelement <2 x i16> %a, i16 %high, i32 1
  ret <2 x i16> %b
}

define <2 x float> @same_mask(<2 x float> %x, <2 x float> %y) {
  %a = shufflevector <2 x float> %x, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %b = shufflevector <2 x float> %y, <2 x float> poison, <2 x i32> <i32 1, i32 0>
  %r = fmul nnan <2 x float> %a, %b
  ret <2 x float> %r
}

; The lanes that the shuffles leave out may be zero in %y.
define <2 x i8> @division_sees_no_new_lane(<4 x i8> %x, <4 x i8> %y) {
  %a = shufflevector <4 x i8> %x, <4 x i8> poison, <2 x i32> <i32 1, i32 0>
  %b = shufflevector <4 x i8> %y, <4 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = udiv <2 x i8> %a, %b
  ret <2 x i8> %r
}

; Only the factors of an `fma` may change places.
define <2 x float> @addend_stays(<2 x float> %x, <2 x float> %y) {
  %a = shufflevector <2 x float> %x, <2 x float> %y, <2 x i32> <i32 0, i32 3>
  %b = shufflevector <2 x float> %y, <2 x float> %x, <2 x i32> <i32 0, i32 3>
  %r = call <2 x float> @llvm.fma.v2f32(<2 x float> %a, <2 x float> splat (float 3.0), <2 x float> %b)
  ret <2 x float> %r
}

; If %x is undef, two insertions could put two different values into the lanes.
define <2 x i8> @copies_stay_alike(i8 %x, <2 x i8> %v) {
  %a = insertelement <2 x i8> %v, i8 %x, i32 1
  %b = shufflevector <2 x i8> %a, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = shufflevector <2 x i8> %b, <2 x i8> poison, <2 x i32> zeroinitializer
  ret <2 x i8> %r
}

define <2 x i8> @blend_of_products(<2 x i8> %x) {
  %a = shl <2 x i8> %x, <i8 2, i8 1>
  %b = mul <2 x i8> %x, <i8 9, i8 7>
  %r = shufflevector <2 x i8> %a, <2 x i8> %b, <2 x i32> <i32 0, i32 3>
  ret <2 x i8> %r
}

define <2 x i8> @unread_lane(<4 x i8> %v, <4 x i8> %w, i8 %x) {
  %a = insertelement <4 x i8> %v, i8 %x, i32 3
  %b = sub <4 x i8> %a, %w
  %r = shufflevector <4 x i8> %b, <4 x i8> poison, <2 x i32> <i32 2, i32 0>
  ret <2 x i8> %r
}

define <3 x i8> @masks_by_lane(<3 x i8> %x) {
  %a = and <3 x i8> %x, <i8 60, i8 poison, i8 7>
  %r = and <3 x i8> %a, <i8 15, i8 1, i8 6>
  ret <3 x i8> %r
}

define <2 x i8> @like_terms_by_lane(<2 x i8> %x) {
  %a = mul <2 x i8> %x, <i8 10, i8 20>
  %r = add <2 x i8> %a, %x
  ret <2 x i8> %r
}

define <2 x i1> @known_by_lane(<2 x i8> %x) {
  %a = and <2 x i8> %x, <i8 3, i8 63>
  %r = icmp ult <2 x i8> %a, <i8 4, i8 64>
  ret <2 x i1> %r
}

define <2 x i8> @one_condition_for_all_lanes(i1 %c) {
  %a = select i1 %c, <2 x i8> <i8 1, i8 2>, <2 x i8> <i8 5, i8 9>
  %r = add <2 x i8> %a, <i8 10, i8 20>
  ret <2 x i8> %r
}

define <2 x i8> @one_lane_traps(<2 x i8> %x) {
  %r = urem <2 x i8> %x, <i8 3, i8 0>
  ret <2 x i8> %r
}

define i16 @sum_in_another_order(<4 x i16> %x) {
  %a = shufflevector <4 x i16> %x, <4 x i16> poison, <4 x i32> <i32 3, i32 1, i32 0, i32 2>
  %r = call i16 @llvm.vector.reduce.add.v4i16(<4 x i16> %a)
  ret i16 %r
}

define i16 @sum_with_a_lane_twice(<4 x i16> %x) {
  %a = shufflevector <4 x i16> %x, <4 x i16> poison, <4 x i32> <i32 3, i32 1, i32 0, i32 1>
  %r = call i16 @llvm.vector.reduce.add.v4i16(<4 x i16> %a)
  ret i16 %r
}

define <2 x i32> @blend_in_other_lanes(<8 x i1> %c, <2 x i32> %x, <2 x i32> %y) {
  %bytes = sext <8 x i1> %c to <8 x i8>
  %mask = bitcast <8 x i8> %bytes to <2 x i32>
  %other = xor <2 x i32> %mask, splat (i32 -1)
  %a = and <2 x i32> %mask, %x
  %b = and <2 x i32> %other, %y
  %r = or <2 x i32> %a, %b
  ret <2 x i32> %r
}

define i32 @bytes_reversed(i32 %x) {
  %bytes = bitcast i32 %x to <4 x i8>
  %a = shufflevector <4 x i8> %bytes, <4 x i8> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %r = bitcast <4 x i8> %a to i32
  ret i32 %r
}

define <2 x i8> @defined_lanes_need_no_freeze(<2 x i8> noundef %x) {
  %a = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = freeze <2 x i8> %a
  ret <2 x i8> %r
}

define <2 x i8> @a_poison_lane_does(<2 x i8> noundef %x) {
  %a = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 2>
  %r = freeze <2 x i8> %a
  ret <2 x i8> %r
}

declare <2 x float> @llvm.fma.v2f32(<2 x float>, <2 x float>, <2 x float>)
declare i16 @llvm.vector.reduce.add.v4i16(<4 x i16>)
