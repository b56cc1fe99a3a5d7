@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16
declare void @see.nonnull(ptr)

define i8 @null_arm(ptr %p, i1 %c) {
  %s = select i1 %c, ptr {{%p, ptr null|null, ptr %p}}
  %g = getelementptr {{|inbounds|nuw}} i8, ptr %s, i64 {{0|1}}
  call void @see.nonnull(ptr noundef nonnull %g)
  %r = add i8 0, 0
  ret i8 %r
}

define i1 @barriers(ptr %p) {
  %a = call ptr @llvm.{{launder|strip}}.invariant.group.p0(ptr {{%p|null}})
  %b = call ptr @llvm.{{launder|strip}}.invariant.group.p0(ptr %a)
  %r = icmp eq ptr %b, {{null|%p}}
  ret i1 %r
}
