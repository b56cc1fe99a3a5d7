; WITH: known-bits

define half @binary(half %x, half %y) {
  %a = fpext half %x to float
  %b = fpext half %y to float
  %w = {{fadd|fsub nsz|fmul ninf|fdiv nnan|frem}} float %a, %b
  %r = fptrunc float %w to half
  ret half %r
}

define half @with_a_constant(half %x) {
  %a = fpext half %x to float
  %w = {{fadd|fsub nsz|fmul ninf|fdiv nnan|frem}} float %a, {{3.0|65536.0|0x3FF0000020000000}}
  %r = fptrunc {{|ninf}} float %w to half
  ret half %r
}

define half @root(half %x) {
  %a = fpext half %x to double
  %w = call double @llvm.sqrt.f64(double %a)
  %r = fptrunc double %w to half
  ret half %r
}
