@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i1 @logic(ptr %p, ptr %q) {
  %a = icmp {{eq|ult|sge}} ptr %p, %q
  %b = icmp {{ne|ule|slt}} ptr {{%p, %q|%q, %p}}
  %r = {{and i1 %a, %b|xor i1 %a, %b|select i1 %a, i1 true, i1 %b}}
  ret i1 %r
}
