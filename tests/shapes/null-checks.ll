@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i1 @with_null(ptr nonnull %p, i1 %c) {
  %s = select i1 %c, ptr %p, ptr {{null|@a}}
  %g = getelementptr {{|inbounds|nuw}} i8, ptr %s, i64 {{0|1|-4096}}
  %r = icmp {{eq|ne|ugt}} ptr %g, null
  ret i1 %r
}

define i1 @within_a_global() {
  %g = getelementptr i8, ptr @a, i64 {{0|4|32}}
  %h = getelementptr i8, ptr {{@a|@b}}, i64 {{0|4}}
  %r = icmp {{eq|ne}} ptr %g, %h
  ret i1 %r
}
