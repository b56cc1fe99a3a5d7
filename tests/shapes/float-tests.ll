; WITH: known-bits

define i1 @logic(half %x) {
  %a = fcmp {{olt|uge|oeq}} half %x, $BOUND
  %b = fcmp {{ogt|ninf une|ord}} half %x, {{-1.0|0.0}}
  %r = {{and i1 %a, %b|xor i1 %a, %b|select i1 %a, i1 true, i1 %b}}
  ret i1 %r
}

define i1 @signs(half %x) {
  %s = $SIGN
  %r = fcmp $TEST half %s, {{%x|1.0|0xH0400|0xH7C00}}
  ret i1 %r
}

define i1 @classes(half %x) {
  %s = $SIGN
  %a = call i1 @llvm.is.fpclass.f16(half %s, i32 {{1|3|96|240|516|264}})
  %b = fcmp $TEST half %x, 0.0
  %r = or i1 %a, %b
  ret i1 %r
}

define i1 @bounded(half %x) {
  %m = call half @llvm.{{minnum|maximum|copysign}}.f16(half %x, half {{1.0|-0.0}})
  %r = fcmp $TEST half %m, $BOUND
  ret i1 %r
}

define i1 @selected(half %x) {
  %c = fcmp {{olt|ord}} half %x, 1.0
  %s = select i1 %c, half %x, half $BOUND
  %r = fcmp $TEST half %s, 2.0
  ret i1 %r
}

define i1 @bits(half %x) {
  %i = bitcast half %x to i16
  %m = and i16 %i, {{-1|32767|31744|-1024|1023|32256}}
  %r = icmp {{eq|ult|sgt}} i16 %m, {{0|1024|15360|15361|31744|31745|32256|-32768|-1024}}
  ret i1 %r
}
