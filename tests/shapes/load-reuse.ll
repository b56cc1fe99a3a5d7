target datalayout = "{{e|E}}"
@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i16 @past_a_write(ptr %p, ptr %q) {
  %g = getelementptr i8, ptr {{%p|%q}}, i64 {{0|1|2}}
  {{%v = load i16, ptr %p|store i16 258, ptr %p}}, align 1
  store {{i8 3|i16 772}}, ptr %g, align 1
  %r = load i16, ptr %p, align 1
  ret i16 %r
}

define i8 @part_of_a_write(ptr %p, ptr %q, i2 noundef %x) {
  %g = getelementptr i8, ptr {{%p|%q}}, i64 {{0|1|2}}
  %w = sext i2 %x to i16
  store i16 %w, ptr %p, align 1
  %r = load i8, ptr %g
  ret i8 %r
}

define i16 @part_of_a_fill(ptr %p, ptr %q) {
  %g = getelementptr i8, ptr {{%p|%q}}, i64 {{0|1|2}}
  call void @llvm.memset.p0.i64(ptr %p, i8 7, i64 {{1|3}}, i1 false)
  %r = load i16, ptr %g, align 1
  ret i16 %r
}

define i8 @at_a_join(ptr %p, ptr %q, i1 noundef %c) {
entry:
  store i8 1, ptr {{%p|%q}}
  br i1 %c, label %arm, label %join
arm:
  store {{i8 2|i16 515}}, ptr {{%p|%q}}, align 1
  br label %join
join:
  %at = phi ptr [ %p, %entry ], [ {{%p|%q}}, %arm ]
  %r = load i8, ptr %at
  ret i8 %r
}
