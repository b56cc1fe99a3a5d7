define i3 @sums(i3 {{|noundef}} %x, i3 %y) {
  %a = {{mul|mul nsw|shl}} i3 %x, {{2|%y}}
  %b = {{add|sub nuw}} i3 %a, %y
  %r = {{add nsw|sub}} i3 %b, {{%x|%y|%a}}
  ret i3 %r
}

define i1 @equations(i3 %x, i3 %y) {
  %a = {{add|sub nsw}} i3 %x, %y
  %b = {{add nuw|mul}} i3 %x, {{1|2}}
  %r = icmp {{eq|ne}} i3 %a, %b
  ret i1 %r
}
