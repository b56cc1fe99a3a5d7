; WITH: cast-back narrow-phi widen-*-phi

define i3 @cast_of_a_phi(i3 %x, i3 %y) {
  %c = icmp slt i3 %y, 0
  br i1 %c, label %t, label %f
t:
  %a = {{and|ashr|add nuw}} i3 %x, 1
  br label %j
f:
  %b = or i3 {{1|undef|poison|%y}}, 0
  br label %j
j:
  %p = phi i3 [%a, %t], [%b, %f]
  %n = trunc {{|nuw|nsw}} i3 %p to i2
  %r = {{zext|sext|zext nneg}} i2 %n to i3
  ret i3 %r
}

define i3 @around_a_loop(i3 %x, i3 %y) {
e:
  br label %l
l:
  %p = phi i3 [%x, %e], [%q, %l]
  %i = phi i2 [0, %e], [%k, %l]
  %q = $BINARY i3 %p, {{1|%y}}
  %k = add i2 %i, 1
  %c = icmp eq i2 %k, 2
  br i1 %c, label %j, label %l
j:
  %n = trunc i3 %p to i2
  %r = zext i2 %n to i3
  ret i3 %r
}

define i3 @phi_of_casts(i2 %x, i3 %y, i2 %z) {
  %c = icmp slt i3 %y, 0
  br i1 %c, label %t, label %f
t:
  %a = {{zext|sext|zext nneg}} i2 %x to i3
  br label %j
f:
  %b = {{zext|sext}} i2 {{%z|1|-2}} to i3
  br label %j
j:
  %r = phi i3 [%a, %t], [%b, %f]
  ret i3 %r
}
