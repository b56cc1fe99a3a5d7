; WITH: *
@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i1 @compared(ptr %p, i2 noundef %x) {
  %g = getelementptr {{|inbounds|nuw}} {{i8|i16|[2 x i16]}}, ptr %p, i2 %x
  %h = getelementptr {{|inbounds|nuw}} i16, ptr {{%p|%g}}, i64 1
  %r = icmp {{eq|ult}} ptr %g, %h
  ret i1 %r
}

define ptr @cancelled(ptr %p, i2 noundef %x) {
  %i = sext i2 %x to i64
  %j = add {{|nsw}} i64 %i, 1
  %g = getelementptr {{|inbounds|nuw}} i8, ptr %p, i64 -2
  %r = getelementptr {{|inbounds|nuw}} i16, ptr %g, i64 %j
  ret ptr %r
}

define i16 @extended_load(ptr %p) {
  %g = getelementptr {{|inbounds|nuw}} i16, ptr %p, i64 {{1|-1}}
  %v = load i8, ptr %g
  %r = zext i8 %v to i16
  ret i16 %r
}
