; Wholly undef, %x can be anything on both sides. A rule also meets values that are undef in part.

; CHECK: proved as written
; CHECK: if not_undef(x)
; CHECK: %x gains noundef
define i8 @src(i8 %x) {
  %r = add i8 %x, 1
  ret i8 %r
}

define i8 @tgt(i8 %x) {
  %a = and i8 %x, %x
  %r = add i8 %a, 1
  ret i8 %r
}

; CHECK: exit 0
