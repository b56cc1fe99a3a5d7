; WITH: known-bits

define i3 @diamond(i3 %x, i3 %y) {
  %c = icmp slt i3 %y, 0
  br i1 %c, label %t, label %f
t:
  %a = {{add nsw|udiv|shl}} i3 %x, {{1|%y}}
  br label %j
f:
  %b = {{or|sub nuw}} i3 {{%x|undef}}, %y
  br label %j
j:
  %r = phi i3 [%a, %t], [{{%b|%x|0}}, %f]
  ret i3 %r
}
