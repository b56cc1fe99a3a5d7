; What a pasted pair has in it: markers, missing declarations, leaves, branches and computed constants.

; CHECK: rule shapes-sign:
; CHECK: if W >= 3 and W <= 8
; CHECK: (icmp eq (ashr x:W {W - 1}) -1) => (icmp slt x 0)
define i1 @src_sign(i8 %x) #0 {
  %s = ashr i8 %x, 7
  call void @use(i8 %s)
  %r = icmp eq i8 %s, -1
  ret i1 %r
}

define i1 @tgt_sign(i8 %x) #0 {
  %s = ashr i8 %x, 7
  call void @use(i8 %s)
  %r = icmp slt i8 %x, 0
  ret i1 %r
}

; CHECK: (mul x:W Cp:W) => (shl x {cttz(Cp)})
; CHECK: (mul x:W (shl 1 c:W)) => (shl x c)
define i8 @src_power(i8 %x, i8 %C) {
  %p = shl i8 1, %C
  %r = mul i8 %x, %p
  ret i8 %r
}

define i8 @tgt_power(i8 %x, i8 %C) {
  %r = shl i8 %x, %C
  ret i8 %r
}

; CHECK: (select (icmp ult x:W y:W) x y) => (umin x y)
define i8 @src_diamond(i8 %x, i8 %y) {
entry:
  %less = icmp ult i8 %x, %y
  br i1 %less, label %then, label %join
then:
  br label %join
join:
  %r = phi i8 [ %x, %then ], [ %y, %entry ]
  ret i8 %r
}

define i8 @tgt_diamond(i8 %x, i8 %y) {
  %r = call i8 @llvm.umin.i8(i8 %x, i8 %y)
  ret i8 %r
}

; CHECK: (mul v:W (zext:W c:1)) => (select c v 0)
define i8 @src_leaves(ptr %p, float %f) {
  %v = load i8, ptr %p
  %c = fcmp olt float %f, 1.0
  %z = zext i1 %c to i8
  %r = mul i8 %v, %z
  ret i8 %r
}

define i8 @tgt_leaves(ptr %p, float %f) {
  %v = load i8, ptr %p
  %c = fcmp olt float %f, 1.0
  %r = select i1 %c, i8 %v, i8 0
  ret i8 %r
}

; CHECK: (select (not c:1) a:any k:any) => (select c k a)
define float @src_floats(i1 %c, float %a) {
  %n = xor i1 %c, true
  %r = select i1 %n, float %a, float 0.0
  ret float %r
}

define float @tgt_floats(i1 %c, float %a) {
  %r = select i1 %c, float 0.0, float %a
  ret float %r
}

; CHECK: rule shapes-2:
; CHECK: (freeze f@(freeze x:W)) => f
define i8 @src2(i8 %x) {
  %f = freeze i8 %x
  %g = freeze i8 %f
  ret i8 %g
}

define i8 @tgt2(i8 %x) {
  %f = freeze i8 %x
  ret i8 %f
}

; CHECK: (add (select:W c:1 12 -3) 1) => (select:W c 13 -2)
define i8 @src_constants(i1 %c) {
  %s = select i1 %c, i8 12, i8 -3
  %r = add i8 %s, 1
  ret i8 %r
}

define i8 @tgt_constants(i1 %c) {
  %r = select i1 %c, i8 13, i8 -2
  ret i8 %r
}

; CHECK: exit 0
