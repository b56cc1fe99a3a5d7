target datalayout = "{{e|E}}"

define <2 x i2> @shuffles(<2 x i2> %x) {
  %a = shufflevector <2 x i2> %x, <2 x i2> {{poison|undef|<i2 1, i2 -2>}}, <2 x i32> {{<i32 1, i32 0>|<i32 1, i32 2>|<i32 0, i32 0>}}
  %r = shufflevector <2 x i2> %a, <2 x i2> %x, <2 x i32> {{<i32 1, i32 0>|<i32 0, i32 3>|<i32 poison, i32 1>}}
  ret <2 x i2> %r
}

define <2 x i2> @insertions(<2 x i2> %x) {
  %a = extractelement <2 x i2> %x, i32 {{0|1}}
  %b = insertelement <2 x i2> {{poison|undef|%x}}, i2 %a, i32 {{0|1}}
  %r = insertelement <2 x i2> %b, i2 {{%a|1}}, i32 1
  ret <2 x i2> %r
}

define i2 @regrouped(<2 x i2> %x) {
  %a = bitcast <2 x i2> %x to i4
  %b = lshr i4 %a, {{0|1|2}}
  %r = trunc i4 %b to i2
  ret i2 %r
}

define <2 x i2> @taken_apart(i4 %x) {
  %a = trunc i4 %x to i2
  %h = lshr i4 %x, 2
  %b = trunc i4 %h to i2
  %v = insertelement <2 x i2> poison, i2 {{%a|%b}}, i32 0
  %r = insertelement <2 x i2> %v, i2 {{%a|%b}}, i32 1
  ret <2 x i2> %r
}
