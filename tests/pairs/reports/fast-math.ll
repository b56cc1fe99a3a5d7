; A flag allows only its own rewrites, and all users of an instruction see one value.

declare void @see(float)

; CHECK: fuse: proved as written with the rewrites that `contract` and `arcp` allow
define float @src_fuse(float %x, float %y, float %z) {
  %p = fmul contract float %x, %y
  %r = fadd contract float %p, %z
  ret float %r
}

define float @tgt_fuse(float %x, float %y, float %z) {
  %r = call float @llvm.fma.f32(float %x, float %y, float %z)
  ret float %r
}

; CHECK: alike: proved as written{{$}}
define float @src_alike(float noundef %x) {
  %s = fadd nsz float %x, 0.0
  call void @see(float %s)
  ret float %s
}

define float @tgt_alike(float noundef %x) {
  call void @see(float %x)
  ret float %x
}

; CHECK: regroup: no verdict
define float @src_regroup(float %x, float %y, float %z, float %w) {
  %p = fmul contract float %x, %y
  %s = fadd contract float %p, %z
  %r = fadd contract float %s, %w
  ret float %r
}

define float @tgt_regroup(float %x, float %y, float %z, float %w) {
  %p = fmul contract float %x, %y
  %s = fadd contract float %z, %w
  %r = fadd contract float %p, %s
  ret float %r
}

; CHECK: nan: wrong; counterexample
define float @src_nan(float %x) {
  %r = fdiv arcp float %x, %x
  ret float %r
}

define float @tgt_nan(float %x) {
  ret float 1.0
}

; CHECK: zero: wrong; counterexample
define float @src_zero(float noundef %x) {
  %s = fadd nsz float %x, 0.0
  call void @see(float %s)
  ret float %s
}

define float @tgt_zero(float noundef %x) {
  %s = fadd nsz float %x, 0.0
  call void @see(float %s)
  ret float %x
}

; CHECK: seen: wrong; counterexample
define float @src_seen(float noundef %x, float noundef %y) {
  %s = fadd reassoc float %x, %y
  call void @see(float %s)
  %r = fsub reassoc nsz float %s, %y
  ret float %r
}

define float @tgt_seen(float noundef %x, float noundef %y) {
  %s = fadd reassoc float %x, %y
  call void @see(float %s)
  ret float %x
}

; CHECK: gain: no verdict: the prover does not model `reassoc` where only @tgt has it
define float @src_gain(float %x, float %y) {
  %n = fneg reassoc float %y
  %r = fadd float %x, %n
  ret float %r
}

define float @tgt_gain(float %x, float %y) {
  %r = fsub reassoc float %x, %y
  ret float %r
}

; CHECK: exit 1
