; WITH: known-bits pointer-casts
@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i64 @made() {
  %n = ptrtoint ptr {{@a|@b}} to i64
  %r = {{add nuw|sub|xor}} i64 %n, {{1|-4}}
  ret i64 %r
}

define i64 @opened(i2 %x) {
  %w = zext i2 %x to i64
  %r = {{and|urem|add}} i64 ptrtoint (ptr getelementptr (i8, ptr @a, i64 {{1|4}}) to i64), {{2|%w}}
  ret i64 %r
}
