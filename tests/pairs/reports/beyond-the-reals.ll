; The reals have no NaN and one zero, so a proof over them says nothing of either.

declare void @see(float)

; CHECK: untouched: proved as written over the reals
define float @src_untouched(float %x, float %y, float %z, float %w) {
  %d = fsub nnan float %z, %w
  %a = fmul reassoc float %x, %y
  %r = fmul reassoc float %a, %d
  ret float %r
}

define float @tgt_untouched(float %x, float %y, float %z, float %w) {
  %d = fsub nnan float %z, %w
  %a = fmul reassoc float %y, %d
  %r = fmul reassoc float %a, %x
  ret float %r
}

; CHECK: other_root: no verdict
; CHECK: `nnan` where only @tgt has it
define float @src_other_root(float %x, float %y, float %z, float %w) {
  %a = fmul reassoc float %x, %y
  %b = fmul reassoc float %a, %z
  call void @see(float %b)
  %r = fneg nnan float %w
  ret float %r
}

define float @tgt_other_root(float %x, float %y, float %z, float %w) {
  %a = fmul reassoc nnan float %y, %z
  %b = fmul reassoc nnan float %a, %x
  call void @see(float %b)
  %r = fneg nnan float %w
  ret float %r
}

; CHECK: same_kind: no verdict
; CHECK: `nnan` where only @tgt has it
define float @src_same_kind(float %x, float %y, float %z) {
  %a = fmul reassoc nnan nsz float %x, %y
  %b = fmul reassoc nnan nsz float %x, %z
  %r = fadd reassoc nsz float %a, %b
  ret float %r
}

define float @tgt_same_kind(float %x, float %y, float %z) {
  %s = fadd reassoc float %y, %z
  %r = fmul reassoc nnan nsz float %x, %s
  ret float %r
}

; CHECK: class: no verdict
; CHECK: `nofpclass(3)` on the result, which only @tgt has
define float @src_class(float %x, float %y, float %z) {
  %a = fmul reassoc float %x, %y
  %r = fmul reassoc float %a, %z
  ret float %r
}

define nofpclass(nan) float @tgt_class(float %x, float %y, float %z) {
  %a = fmul reassoc float %y, %z
  %r = fmul reassoc float %a, %x
  ret float %r
}

; CHECK: pole: wrong
; CHECK: %y = float 12345.0
define float @src_pole(float %x, float %y) {
  %d = fsub float %y, 12345.0
  %a = fmul reassoc nsz float %x, %d
  %r = fdiv reassoc nsz float %a, %d
  ret float %r
}

define float @tgt_pole(float %x, float %y) {
  ret float %x
}

; CHECK: other_zero: wrong
; CHECK: %x = float 12345.0
define float @src_other_zero(float %x) {
  %d = fsub reassoc float %x, 12345.0
  %r = fmul reassoc float %d, -2.0
  ret float %r
}

define float @tgt_other_zero(float %x) {
  %p = fmul reassoc float %x, -2.0
  %r = fadd reassoc float %p, 24690.0
  ret float %r
}
