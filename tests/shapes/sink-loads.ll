@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i8 @two_arms(ptr %p, ptr %q, i1 %c) {
  br i1 %c, label %t, label %f
t:
  %a = load i8, ptr %p
  {{store i8 1, ptr %q|}}
  br label %j
f:
  %b = load i8, ptr {{%p|%q}}
  br label %j
j:
  %r = phi i8 [%a, %t], [%b, %f]
  ret i8 %r
}
