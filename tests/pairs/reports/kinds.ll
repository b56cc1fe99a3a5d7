; A pair may have memory, loops, floats and lanes.

; CHECK: store: proved as written
; CHECK: (load:scalar(8) p:scalar(ptr(P)) (store 1:scalar(8) p m)) => 1
define i8 @src_store(ptr %p) {
  store i8 1, ptr %p
  %v = load i8, ptr %p
  ret i8 %v
}

define i8 @tgt_store(ptr %p) {
  store i8 1, ptr %p
  ret i8 1
}

; CHECK: loop: proved as written
define i8 @src_loop(i8 noundef range(i8 1, 4) %n) {
entry:
  br label %again
again:
  %i = phi i8 [ 0, %entry ], [ %next, %again ]
  %next = add i8 %i, 1
  %more = icmp ne i8 %next, %n
  br i1 %more, label %again, label %out
out:
  ret i8 %next
}

define i8 @tgt_loop(i8 noundef range(i8 1, 4) %n) {
  ret i8 %n
}

; CHECK: new: proved as written
; CHECK: (fsub -0.0 x:fp(F)) => (fneg x)
define float @src_new(float %x) {
  %r = fsub float -0.0, %x
  ret float %r
}

define float @tgt_new(float %x) {
  %r = fneg float %x
  ret float %r
}

; CHECK: fcmp: proved as written
; CHECK: (fcmp olt x:fp(F) x) => false
define i1 @src_fcmp(float %x) {
  %r = fcmp olt float %x, %x
  ret i1 %r
}

define i1 @tgt_fcmp(float %x) {
  ret i1 false
}

; CHECK: lanes: proved as written
; CHECK: (mul x:<2 x 8> {select(lane == 0, 2, 4)}
define <2 x i8> @src_lanes(<2 x i8> %x) {
  %r = mul <2 x i8> %x, <i8 2, i8 4>
  ret <2 x i8> %r
}

define <2 x i8> @tgt_lanes(<2 x i8> %x) {
  %r = shl <2 x i8> %x, <i8 1, i8 2>
  ret <2 x i8> %r
}

; CHECK: bytes: proved as written
; CHECK: => (bswap
define i16 @src_bytes(<2 x i8> %x) {
  %s = shufflevector <2 x i8> %x, <2 x i8> poison, <2 x i32> <i32 1, i32 0>
  %r = bitcast <2 x i8> %s to i16
  ret i16 %r
}

define i16 @tgt_bytes(<2 x i8> %x) {
  %w = bitcast <2 x i8> %x to i16
  %r = call i16 @llvm.bswap.i16(i16 %w)
  ret i16 %r
}

; CHECK: larger: proved as written
define half @src_larger(half %x, half %y) {
  %m = call half @llvm.maxnum.f16(half %x, half %y)
  %n = fneg half %m
  %r = fneg half %n
  ret half %r
}

define half @tgt_larger(half %x, half %y) {
  %r = call half @llvm.maxnum.f16(half %y, half %x)
  ret half %r
}

; CHECK: exit 0
