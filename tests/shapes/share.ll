; WITH: *

define i3 @flags(i3 %x, i3 %y, i1 noundef %c) {
  %a = {{add|add nsw|add nuw nsw}} i3 %x, %y
  %b = {{add|add nuw|add nsw}} i3 {{%x, %y|%y, %x}}
  %r = select i1 %c, i3 %a, i3 %b
  ret i3 %r
}

define half @one_choice(half %x) {
  %a = {{fneg nsz half %x|fsub half -0.0, %x|fmul nsz half %x, 1.0}}
  %b = fcmp {{olt|uno|oeq}} half %a, {{1.0|0.0}}
  %r = select i1 %b, half %a, half 2.0
  ret half %r
}
