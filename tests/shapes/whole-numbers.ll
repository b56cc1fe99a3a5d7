; WITH: known-bits

define half @arithmetic(half %x) {
  %a = call half @llvm.{{floor|round|sqrt}}.f16(half %x)
  %b = {{fadd|fmul|fdiv}} half %a, {{3.0|0.5|%a|%x}}
  %r = call half @llvm.{{ceil|rint}}.f16(half %b)
  ret half %r
}

define half @selected(half %x, i1 %c) {
  %a = uitofp i1 %c to half
  %n = fneg half %a
  %s = select i1 %c, half {{%x|2.0|1.5}}, half %n
  %r = call half @llvm.trunc.f16(half %s)
  ret half %r
}
