define i3 @of_a_scalar(i3 %x) {
  %a = $BINARY i3 %x, $CONSTANT
  %r = {{and|or|lshr|udiv|urem}} i3 %a, {{1|3|-4|-2|undef|poison}}
  ret i3 %r
}

define <2 x i2> @of_each_lane(<2 x i2> %x) {
  %a = {{and|or|shl}} <2 x i2> %x, <i2 1, i2 {{0|-2|poison}}>
  %r = {{and|or}} <2 x i2> %a, <i2 {{-2|1}}, i2 {{1|-2|undef}}>
  ret <2 x i2> %r
}

define <2 x i2> @of_a_divisor(<2 x i2> %x) {
  %a = {{and|or}} <2 x i2> %x, <i2 {{0|1|poison}}, i2 -1>
  %r = {{udiv|srem}} <2 x i2> %x, %a
  ret <2 x i2> %r
}
