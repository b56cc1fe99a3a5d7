define i3 @one_step(i3 %x) {
  %a = $BINARY i3 %x, $CONSTANT
  %r = {{and|or|mul|shl nuw|lshr exact|ashr}} i3 %a, $CONSTANT
  ret i3 %r
}

define i3 @two_steps(i3 %x, i3 %y) {
  %a = {{and|or|shl}} i3 %x, {{1|2|-4|-2}}
  %b = {{add nuw|sub|mul|and|or|xor|shl|lshr}} i3 {{%a, %y|%y, %a|0, %a}}
  %r = and i3 %b, {{1|2|3|-4}}
  ret i3 %r
}

define i3 @shifts(i3 %x) {
  %a = $SHIFT i3 %x, {{1|2}}
  %b = $SHIFT i3 %a, {{1|2}}
  %r = {{and|or}} i3 %b, $CONSTANT
  ret i3 %r
}

define i3 @compares(i3 %x) {
  %a = {{and|or|xor}} i3 %x, {{1|3|-2|-4}}
  %c = icmp $ORDER i3 %a, $CONSTANT
  %r = zext i1 %c to i3
  ret i3 %r
}

define i3 @casts(i3 %x) {
  %a = {{and|or|xor}} i3 %x, $CONSTANT
  %t = trunc {{|nuw|nsw}} i3 %a to i2
  %w = {{zext|sext}} i2 %t to i3
  %r = and i3 %w, {{1|2|-4|-1}}
  ret i3 %r
}

define i3 @funnels(i3 %x, i3 %y) {
  %a = {{and|or}} i3 %x, $CONSTANT
  %r = call i3 @llvm.fshl.i3(i3 {{%a, i3 %y|%y, i3 %a}}, i3 {{0|1|2|-4}})
  ret i3 %r
}
