define i3 @ruled_out(i3 %x) {
  %a = {{and|or|lshr|add}} i3 %x, {{1|2|-4}}
  switch i3 %a, label %t [i3 {{0|1|-1}}, label %f i3 {{2|-4}}, label %g]
g:
  ret i3 1
f:
  ret i3 0
t:
  %r = add i3 %x, 1
  ret i3 %r
}
