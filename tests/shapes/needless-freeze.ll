define i3 @twice(i3 %x, i3 %y) {
  %f = freeze i3 %x
  %a = $BINARY i3 %f, {{1|3|%f|%y|undef}}
  %g = freeze i3 %a
  %r = {{sub|add}} i3 %g, %g
  ret i3 %r
}
