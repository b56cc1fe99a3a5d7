; WITH: known-bits

define i3 @through_an_operation(i3 %x) {
  %a = {{add|and|or|xor|shl|lshr|ashr}} i3 %x, {{1|2|-3}}
  %c = icmp $PREDICATE i3 %a, {{0|2|-3}}
  br i1 %c, label %t, label %f
f:
  ret i3 0
t:
  %d = icmp {{eq|ult|sgt}} i3 %x, {{0|2|-2}}
  %r = zext i1 %d to i3
  ret i3 %r
}

define i3 @orders(i3 %x, i3 %y) {
  %c = icmp $PREDICATE i3 %x, %y
  br i1 %c, label {{%t, label %f|%f, label %t}}
f:
  ret i3 0
t:
  %d = icmp $ORDER i3 {{%x, %y|%y, %x}}
  %r = zext i1 %d to i3
  ret i3 %r
}

define i3 @logic(i3 %x, i3 %y) {
  %a = icmp ult i3 %x, 2
  %b = icmp sgt i3 %y, 0
  %c = {{and i1 %a, %b|or i1 %a, %b|select i1 %a, i1 %b, i1 false|select i1 %a, i1 true, i1 %b}}
  br i1 %c, label {{%t, label %f|%f, label %t}}
f:
  ret i3 0
t:
  %r = {{lshr|and}} i3 {{%x|%y}}, {{2|-4}}
  ret i3 %r
}

define i1 @float_compares(half %x) {
  %s = $SIGN
  %c = fcmp {{olt|uge|oeq|nnan une}} half %s, $BOUND
  br i1 %c, label %yes, label %no
no:
  %n = fcmp {{ord|oeq}} half %x, 0.0
  ret i1 %n
yes:
  %r = fcmp {{olt|une}} half %x, 0.0
  ret i1 %r
}

define i1 @float_bits(half %x) {
  %i = bitcast half %x to i16
  %c = icmp {{slt|eq|ult}} i16 %i, {{0|31744}}
  br i1 %c, label %yes, label %no
no:
  %n = fcmp olt half %x, 0.0
  ret i1 %n
yes:
  %r = call i1 @llvm.is.fpclass.f16(half %x, i32 {{3|60|960}})
  ret i1 %r
}
