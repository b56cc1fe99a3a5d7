define i2 @field(i2 %x, i2 %y) {
  %a = insertvalue { i2, i2 } {{poison|undef|zeroinitializer}}, i2 %x, {{0|1}}
  %b = insertvalue { i2, i2 } %a, i2 %y, {{0|1}}
  %r = extractvalue { i2, i2 } %b, {{0|1}}
  ret i2 %r
}

define { i3, i1 } @rebuilt(i3 %x, i3 %y) {
  %p = call { i3, i1 } @llvm.uadd.with.overflow.i3(i3 %x, i3 %y)
  %v = extractvalue { i3, i1 } %p, 0
  %o = extractvalue { i3, i1 } %p, 1
  %a = insertvalue { i3, i1 } {{poison|undef|%p}}, i3 {{%v|%x}}, 0
  %r = insertvalue { i3, i1 } %a, i1 {{%o|true}}, 1
  ret { i3, i1 } %r
}
