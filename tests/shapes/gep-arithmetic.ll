@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define ptr @merged(ptr %p, i2 noundef %x) {
  %i = sext i2 %x to i64
  %g = getelementptr {{|inbounds|nuw}} i16, ptr %p, i64 {{0|1|-1|%i}}
  %r = getelementptr {{|inbounds|nuw}} i16, ptr %g, i64 {{0|2|-1}}
  ret ptr %r
}

define ptr @gathered(ptr %p, i2 noundef %x) {
  %g = getelementptr {{|inbounds|nuw}} i8, ptr %p, i64 {{2|-1}}
  %h = getelementptr {{inbounds|nuw}} i16, ptr %g, i2 %x
  %r = getelementptr {{|inbounds|nuw}} i8, ptr %h, i64 {{1|-2}}
  ret ptr %r
}
