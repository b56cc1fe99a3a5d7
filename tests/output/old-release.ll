; LLVM 11 reads neither `splat` nor `poison`.
; ARGS: --llvm-version 11
define <2 x i8> @splat(<2 x i8> %x) {
  %once = add <2 x i8> %x, <i8 1, i8 1>
  %twice = add <2 x i8> %once, <i8 2, i8 2>
  ret <2 x i8> %twice
}

define i8 @shifted_out() {
  %r = shl i8 1, 9
  ret i8 %r
}
