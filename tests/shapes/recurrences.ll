; WITH: merge-*counter* follow-counter-* repeated-* widen-exit-test-* widen-*-phi widen-?ext-add cast-back known-bits region-facts

define i3 @two_counters(i3 %x, i3 %y) {
e:
  br label %l
l:
  %i = phi i2 [0, %e], [%k, %l]
  %a = phi i3 [{{0|3|undef}}, %e], [%c, %l]
  %b = phi i3 [{{%x|3}}, %e], [%d, %l]
  %c = add {{|nsw|nuw}} i3 %a, {{1|-1|%y}}
  %d = add {{|nsw}} i3 {{%b, 1|%b, %y|%c, %x}}
  %k = add i2 %i, 1
  %t = icmp eq i2 %k, 3
  br i1 %t, label %j, label %l
j:
  %r = select i1 %t, i3 %b, i3 %a
  ret i3 %r
}

define i3 @repeated(i3 %x, i3 %y) {
e:
  br label %l
l:
  %i = phi i3 [0, %e], [%k, %b]
  %p = phi i3 [{{%x|undef}}, %e], [%q, %b]
  %t = icmp ult i3 %i, 2
  br i1 %t, label %b, label %j
b:
  %v = add i3 {{%i|%y}}, 1
  %q = {{or|or disjoint|and}} i3 %p, {{%y|%v|%i}}
  %k = add i3 %i, 1
  br label %l
j:
  %r = {{or|and}} i3 %p, {{%y|%i}}
  ret i3 %r
}

define i3 @widened(i2 %x, i2 %y) {
e:
  br label %l
l:
  %p = phi i2 [%x, %e], [%q, %l]
  %w = {{sext|zext}} i2 %p to i3
  %q = add {{|nsw|nuw}} i2 %p, 1
  %t = icmp {{slt|ult|ne}} i2 %q, %y
  br i1 %t, label %l, label %j
j:
  ret i3 %w
}
