; Compares merge, and selects become what they spell out.
; ARGS: --cost size

define i1 @interval(i32 %x) {
  %a = icmp eq i32 %x, 4
  %b = icmp eq i32 %x, 5
  %c = icmp eq i32 %x, 6
  %ab = or i1 %a, %b
  %r = select i1 %ab, i1 true, i1 %c
  ret i1 %r
}

define i1 @letter(i8 %c) {
  %u = add i8 %c, -65
  %upper = icmp ult i8 %u, 26
  %l = add i8 %c, -97
  %lower = icmp ult i8 %l, 26
  %r = or i1 %upper, %lower
  ret i1 %r
}

; An `and` would let the poison of %y through where %x is not zero.
define i1 @poison_is_stopped(i32 %x, i32 %y) {
  %a = icmp eq i32 %x, 0
  %b = icmp eq i32 %y, 0
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

define i8 @three_way(i32 %x, i32 %y) {
  %l = icmp slt i32 %x, %y
  %n = icmp ne i32 %x, %y
  %z = zext i1 %n to i8
  %r = select i1 %l, i8 -1, i8 %z
  ret i8 %r
}

define i32 @magnitude(i32 %x) {
  %s = ashr i32 %x, 31
  %f = xor i32 %x, %s
  %r = sub i32 %f, %s
  ret i32 %r
}

define i32 @order_is_known(i32 %x, i32 %y) {
entry:
  %l = icmp ult i32 %x, %y
  br i1 %l, label %less, label %other
less:
  %m = call i32 @llvm.umin.i32(i32 %x, i32 %y)
  ret i32 %m
other:
  %n = call i32 @llvm.smin.i32(i32 %x, i32 %y)
  ret i32 %n
}

declare i32 @llvm.smin.i32(i32, i32)
declare i32 @llvm.umin.i32(i32, i32)
