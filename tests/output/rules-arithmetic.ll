; Sums, products, quotients and saturation.
; ARGS: --cost size

define i32 @like_terms(i32 %x, i32 %y) {
  %a = mul i32 %x, 5
  %b = add i32 %a, %y
  %c = shl i32 %x, 2
  %d = sub i32 %b, %c
  %r = sub i32 %d, %y
  ret i32 %r
}

define i32 @common_factor(i32 %k, i32 %x, i32 %y, i32 %z) {
  %a = mul i32 %k, %x
  %b = add i32 %a, %z
  %c = mul i32 %y, %k
  %r = sub i32 %b, %c
  ret i32 %r
}

define i32 @remainder(i32 %x, i32 %y) {
  %q = sdiv i32 %x, %y
  %p = mul i32 %q, %y
  %r = sub i32 %x, %p
  ret i32 %r
}

; The product may wrap, so the division does not undo it.
define i32 @product_wraps(i32 %x) {
  %p = mul i32 %x, 6
  %r = udiv i32 %p, 3
  ret i32 %r
}

define i32 @product_fits(i32 %x) {
  %p = mul nuw i32 %x, 9
  %r = udiv i32 %p, 3
  ret i32 %r
}

define i16 @clamped_sum(i16 %a, i16 %b) {
  %x = sext i16 %a to i32
  %y = sext i16 %b to i32
  %s = add i32 %x, %y
  %l = call i32 @llvm.smax.i32(i32 %s, i32 -32768)
  %h = call i32 @llvm.smin.i32(i32 %l, i32 32767)
  %r = trunc i32 %h to i16
  ret i16 %r
}

declare i32 @llvm.smax.i32(i32, i32)
declare i32 @llvm.smin.i32(i32, i32)
