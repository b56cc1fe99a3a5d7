define i3 @integers() {
  %r = $BINARY i3 {{1|-4|-1|undef|poison}}, {{0|1|2|-1|undef}}
  ret i3 %r
}

define i3 @selects(i3 %x, i1 %c) {
  %r = select i1 {{true|false|poison|%c}}, i3 {{%x|poison}}, i3 {{1|poison}}
  ret i3 %r
}
