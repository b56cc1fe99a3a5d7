define ptr @f(ptr %p) {
  %r = getelementptr { i8 }, ptr %p, i64 0, i32 1
  ret ptr %r
}
