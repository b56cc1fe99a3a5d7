; Casts cancel, and compares of extended values narrow.
; ARGS: --cost size

define i64 @round_trip(i64 %x) {
  %t = trunc i64 %x to i8
  %m = zext i8 %t to i32
  %r = sext i32 %m to i64
  ret i64 %r
}

define i1 @bytes_compared(i8 %a, i8 %b) {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %r = icmp slt i32 %x, %y
  ret i1 %r
}

; The high bits reach the result, so the shift stays wide.
define i8 @high_bits_matter(i8 %a, i8 %b) {
  %x = zext i8 %a to i32
  %y = zext i8 %b to i32
  %s = add i32 %x, %y
  %h = lshr i32 %s, 1
  %r = trunc i32 %h to i8
  ret i8 %r
}

define i64 @widened_shift_owes_a_mask(i64 %x) {
  %t = trunc i64 %x to i32
  %h = lshr i32 %t, 4
  %r = zext i32 %h to i64
  ret i64 %r
}
