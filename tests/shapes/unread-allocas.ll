@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i3 @only_written(ptr %p, i1 %c) {
  %v0 = alloca [32 x i8]
  %s = select i1 %c, ptr %v0, ptr %p
  call void @llvm.lifetime.start.p0(ptr %v0)
  store i3 1, ptr {{%v0|%s|%p}}
  %r = load i3, ptr {{%v0|%s|%p}}
  call void @llvm.lifetime.end.p0(ptr %v0)
  ret i3 %r
}
