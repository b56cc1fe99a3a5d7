@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16
declare void @unknown()

define i8 @overwritten(ptr %p, ptr %q) {
  %g = getelementptr i8, ptr {{%p|%q}}, i64 {{0|1|2}}
  store i8 1, ptr %p
  %r = load i8, ptr %g
  {{call void @unknown()|}}
  store {{i8|i16}} 2, ptr {{%p|%g}}, align 1
  ret i8 %r
}

define i8 @written_back(ptr %p, ptr %q) {
  %g = getelementptr i8, ptr {{%p|%q}}, i64 {{0|1|2}}
  %r = load i8, ptr %p
  store {{i8|i16}} 2, ptr %g, align 1
  store i8 {{%r|2}}, ptr {{%p|%g}}
  ret i8 %r
}

define i8 @copied(ptr %p, ptr %q) {
  %g = getelementptr i8, ptr {{%p|%q}}, i64 {{0|1|2}}
  store i16 258, ptr %p, align 1
  store i8 3, ptr %g
  call void @llvm.memmove.p0.p0.i64(ptr %q, ptr %p, i64 {{1|2}}, i1 false)
  %r = add i8 0, 0
  ret i8 %r
}
