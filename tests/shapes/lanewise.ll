define i2 @extracted(<2 x i2> %x, i2 %i) {
  %a = {{add nsw|udiv|shl}} <2 x i2> {{%x, <i2 1, i2 -2>|<i2 1, i2 -1>, %x}}
  %r = extractelement <2 x i2> %a, i2 {{0|1|-1|%i}}
  ret i2 %r
}

define <2 x i2> @blended(<2 x i2> %x) {
  %a = {{add nsw|mul|udiv|shl}} <2 x i2> %x, <i2 1, i2 -2>
  %b = {{add|mul nuw|udiv}} <2 x i2> %x, <i2 -1, i2 1>
  %r = shufflevector <2 x i2> %a, <2 x i2> {{%b|%x}}, <2 x i32> {{<i32 0, i32 3>|<i32 2, i32 poison>|<i32 1, i32 2>}}
  ret <2 x i2> %r
}

define <2 x i2> @of_shuffles(<2 x i2> %x) {
  %a = shufflevector <2 x i2> %x, <2 x i2> poison, <2 x i32> {{<i32 1, i32 0>|<i32 1, i32 1>|<i32 0, i32 poison>}}
  %r = {{add nuw|and|udiv|srem}} <2 x i2> {{%a, <i2 1, i2 -1>|%a, %a|<i2 1, i2 1>, %a}}
  ret <2 x i2> %r
}
