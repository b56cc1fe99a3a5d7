define i2 @two_values(i2 {{|noundef}} %x, i2 %y) {
  %n = xor i2 %x, -1
  %a = {{and|or|or disjoint|xor}} i2 {{%n|%x}}, %y
  %b = {{and|or|xor}} i2 %x, {{%y|%a}}
  %r = {{and|or|xor}} i2 %a, %b
  ret i2 %r
}
