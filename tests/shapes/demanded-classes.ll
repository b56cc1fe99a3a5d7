; WITH: known-bits

define nofpclass({{pinf|nan ninf|zero|nzero inf|nan norm sub pzero}}) half @returned(half %x, i1 noundef %c) {
  %s = select {{|nsz}} i1 %c, half %x, half {{0.0|-0.0|0xH7C00|0xHFC00|0xH7E00}}
  %r = {{fneg half %s|call half @llvm.fabs.f16(half %s)|call half @llvm.copysign.f16(half %s, half %x)}}
  ret half %r
}
