@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16
@t = constant [32 x i8] c"\00\01\02\00\03\07\07\07\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01"

define i8 @short_copies(ptr %p, ptr %q) {
  call void @llvm.memcpy.p0.p0.i64(ptr %p, ptr {{%p|%q|@t}}, i64 {{0|2|3}}, i1 false)
  call void @llvm.memset.p0.i64(ptr %q, i8 7, i64 {{0|1|3|4}}, i1 false)
  %r = load i8, ptr %p
  ret i8 %r
}

define i8 @null_arm(ptr %p, i1 %c) {
  %s = select i1 %c, ptr {{%p, ptr null|null, ptr %p}}
  %g = getelementptr i8, ptr %s, i64 {{0|1}}
  store i8 {{1|poison}}, ptr %g
  %r = load i8, ptr %p
  ret i8 %r
}

define i64 @object_size() {
  %g = getelementptr i8, ptr @a, i64 {{0|5|32|40|-1}}
  %r = call i64 @llvm.objectsize.i64.p0(ptr %g, i1 false, i1 false, i1 false)
  ret i64 %r
}
