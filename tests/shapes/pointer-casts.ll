; WITH: known-bits
@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i64 @low_bits(i2 noundef %i) {
  %g = getelementptr {{i8|i32}}, ptr @a, i2 %i
  %n = ptrtoint ptr %g to i64
  %r = and i64 %n, {{1|3|7}}
  ret i64 %r
}

define i2 @whole_address(i2 noundef %i) {
  %g = getelementptr i32, ptr @a, i2 %i
  %r = ptrtoint ptr %g to i2
  ret i2 %r
}

define <2 x i2> @bitcasts(<2 x i2> %x) {
  %a = bitcast <2 x i2> %x to i4
  %r = bitcast i4 %a to <2 x i2>
  ret <2 x i2> %r
}
