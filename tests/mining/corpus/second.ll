; The rule of the first file's fold gives this one too.
define i1 @other_constants(i8 %x) {
  %flipped = xor i8 %x, 96
  %r = icmp eq i8 %flipped, 17
  ret i1 %r
}

; It needs the branch, and holds for a larger %x than that allows.
define i32 @below_a_branch(i32 %x) {
entry:
  %is_small = icmp ult i32 %x, 10
  br i1 %is_small, label %small, label %large
small:
  %r = and i32 %x, 63
  ret i32 %r
large:
  ret i32 0
}
