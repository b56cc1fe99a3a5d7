define i1 @tests_of_one_value(i3 {{|noundef}} %x) {
  %a = icmp {{eq|ult|sgt}} i3 %x, {{1|2|-3}}
  %b = icmp {{eq|ne|slt}} i3 %x, {{0|3|-2}}
  %r = {{or i1 %a, %b|and i1 %a, %b|select i1 %a, i1 %b, i1 false}}
  ret i1 %r
}

define i3 @arithmetic(i3 {{|noundef}} %x, i3 noundef %y) {
  %a = {{and|or|xor}} i3 %x, %y
  %b = {{and|or}} i3 %x, %y
  %r = {{add nuw|sub}} i3 %b, %a
  ret i3 %r
}
