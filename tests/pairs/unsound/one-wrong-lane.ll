define <2 x i8> @src(<2 x i8> %x) {
  %r = mul <2 x i8> %x, <i8 2, i8 4>
  ret <2 x i8> %r
}

define <2 x i8> @tgt(<2 x i8> %x) {
  %r = shl <2 x i8> %x, splat (i8 1)
  ret <2 x i8> %r
}
