; WITH: demanded-bits known-bits region-facts

define i3 @folded(i3 %x, i3 %y) {
  %c = icmp slt i3 %y, 0
  br i1 %c, label %t, label %f
t:
  %a = or i3 {{1|-2|undef}}, 0
  br label %j
f:
  %b = or i3 {{2|%x}}, 0
  br label %j
j:
  %p = phi i3 [%a, %t], [%b, %f]
  %r = $BINARY i3 %p, {{1|2}}
  ret i3 %r
}

define i3 @shared(i3 %x, i3 %y) {
  %c = icmp slt i3 %y, 0
  br i1 %c, label %t, label %f
t:
  %a = $BINARY i3 %x, {{1|%y}}
  br label %j
f:
  %b = $BINARY i3 %y, {{1|%y}}
  br label %j
j:
  %r = phi i3 [%a, %t], [%b, %f]
  ret i3 %r
}

define i1 @compared_on_edges(i3 %x, i3 %y) {
  %c = icmp slt i3 %y, 0
  br i1 %c, label %t, label %f
t:
  %a = {{and|or}} i3 %x, {{1|-4}}
  br label %j
f:
  %b = add i3 %y, 1
  br label %j
j:
  %p = phi i3 [%a, %t], [%b, %f]
  %r = icmp $PREDICATE i3 %p, {{0|2|-2}}
  ret i1 %r
}

define i3 @combined(i3 %x, i3 %y) {
  %c = icmp slt i3 %y, 0
  br i1 %c, label %t, label %f
t:
  %a = add i3 %x, 1
  br label %j
f:
  %b = add i3 %y, 1
  br label %j
j:
  %p = phi i3 [{{0|-1|undef}}, %t], [%b, %f]
  %q = phi i3 [%a, %t], [{{0|1}}, %f]
  %r = $BINARY i3 %p, %q
  ret i3 %r
}
