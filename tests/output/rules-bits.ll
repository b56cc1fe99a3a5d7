; Bit logic, shifts and counts.
; ARGS: --cost size

define i32 @exclusive(i32 %a, i32 %b) {
  %na = xor i32 %a, -1
  %nb = xor i32 %b, -1
  %l = and i32 %a, %nb
  %h = and i32 %na, %b
  %r = or i32 %l, %h
  ret i32 %r
}

define i32 @blend(i32 noundef %m, i32 noundef %a, i32 noundef %b) {
  %n = xor i32 %m, -1
  %l = and i32 %a, %m
  %h = and i32 %b, %n
  %r = or i32 %l, %h
  ret i32 %r
}

; The shorter form uses %a or %b twice, and two uses of undef may differ.
define i32 @blend_of_undef(i32 %m, i32 %a, i32 %b) {
  %n = xor i32 %m, -1
  %l = and i32 %a, %m
  %h = and i32 %b, %n
  %r = or i32 %l, %h
  ret i32 %r
}

define i32 @rotate(i32 %x, i32 %n) {
  %a = and i32 %n, 31
  %m = sub i32 0, %n
  %b = and i32 %m, 31
  %l = shl i32 %x, %a
  %h = lshr i32 %x, %b
  %r = or i32 %l, %h
  ret i32 %r
}

define i32 @swap_bytes(i32 %x) {
  %a = shl i32 %x, 24
  %s = shl i32 %x, 8
  %b = and i32 %s, 16711680
  %t = lshr i32 %x, 8
  %c = and i32 %t, 65280
  %d = lshr i32 %x, 24
  %ab = or i32 %a, %b
  %cd = or i32 %c, %d
  %r = or i32 %ab, %cd
  ret i32 %r
}

define i32 @count_of_zero(i32 %x) {
  %z = icmp eq i32 %x, 0
  %n = call i32 @llvm.cttz.i32(i32 %x, i1 true)
  %r = select i1 %z, i32 32, i32 %n
  ret i32 %r
}

declare i32 @llvm.cttz.i32(i32, i1)
