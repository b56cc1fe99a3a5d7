declare i3 @llvm.expect.i3(i3, i3)

define i3 @tested(i3 %x) {
  %e = call i3 @llvm.expect.i3(i3 %x, i3 {{0|5}})
  %s = {{add nsw|xor|udiv}} i3 %e, {{0|3}}
  %c = icmp {{ne|slt}} i3 %s, 0
  br i1 %c, label %t, label %f
t:
  ret i3 {{%e|2}}
f:
  ret i3 1
}

define i3 @switched(i3 %x) {
  %e = call i3 @llvm.expect.i3(i3 %x, i3 {{0|1|2}})
  switch i3 %e, label %other [i3 0, label %zero  i3 1, label %other]
zero:
  ret i3 3
other:
  ret i3 %e
}
