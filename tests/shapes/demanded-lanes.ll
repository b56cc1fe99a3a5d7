define <2 x i2> @unread_lane(<2 x i2> %x) {
  %a = insertelement <2 x i2> %x, i2 {{1|undef}}, i32 {{0|1}}
  %b = {{add nuw|udiv|shl}} <2 x i2> {{%a, <i2 1, i2 1>|%x, %a|%a, <i2 0, i2 1>}}
  %r = shufflevector <2 x i2> %b, <2 x i2> poison, <2 x i32> {{<i32 1, i32 0>|<i32 1, i32 1>|<i32 0, i32 poison>}}
  ret <2 x i2> %r
}
