; WITH: *

define i1 @bit_for_a_rule(i3 %x, i3 %y, i1 noundef %c) {
  %s = select i1 %c, i3 %x, i3 %y
  %t = select i1 %c, i3 %y, i3 %x
  %p = call { i3, i1 } @llvm.{{u|s}}{{add|mul}}.with.overflow.i3(i3 %s, i3 %t)
  %r = extractvalue { i3, i1 } %p, 1
  ret i1 %r
}

define i3 @both_fields(i3 %x, i3 %y) {
  %a = {{and|or}} i3 %x, {{1|-4|-1}}
  %p = call { i3, i1 } @llvm.{{u|s}}{{add|sub|mul}}.with.overflow.i3(i3 %a, i3 {{%y|1|-1}})
  %v = extractvalue { i3, i1 } %p, 0
  %o = extractvalue { i3, i1 } %p, 1
  %r = select i1 %o, i3 %y, i3 %v
  ret i3 %r
}
