define i3 @arithmetic(i3 %x, i3 %y) {
  %a = {{add|add nuw|sub|xor}} i3 {{%x, 3|2, %x|%x, -1}}
  switch i3 %a, label %t [i3 {{0|1|-1}}, label %f i3 -3, label %f]
f:
  ret i3 %y
t:
  %r = add i3 1, 1
  ret i3 %r
}

define i3 @casts(i3 %x, i3 %y) {
  %n = trunc {{|nuw|nsw}} i3 %x to i2
  %a = {{zext|sext}} i2 %n to i3
  switch i3 %a, label %t [i3 $CONSTANT, label %f]
f:
  ret i3 %y
t:
  %r = add i3 1, 1
  ret i3 %r
}

define i3 @inverted(i3 %x, i3 %y) {
  %a = icmp $PREDICATE i3 %x, {{0|2}}
  %b = icmp ult i3 %y, 3
  %c = {{xor|and|or}} i1 %a, {{true|%b}}
  br i1 %c, label %t, label %f
f:
  ret i3 %y
t:
  %r = add i3 1, 1
  ret i3 %r
}
