; WITH: *

define i4 @wide_from_narrow(i2 %x) {
  %a = {{zext|sext}} i2 %x to i4
  %b = {{and|or|xor|add}} i4 %a, {{1|-2|3}}
  %n = trunc i4 %b to i2
  %w = zext i2 %n to i4
  %r = mul i4 %w, %b
  ret i4 %r
}
