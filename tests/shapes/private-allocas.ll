@a = global [32 x i8] zeroinitializer, align 16
@b = global [32 x i8] zeroinitializer, align 16

define i1 @compared(ptr %p) {
  %v0 = alloca [32 x i8]
  %g = getelementptr i8, ptr %v0, i64 {{0|1}}
  %r = icmp {{eq|ne}} ptr %g, {{%p|%v0}}
  ret i1 %r
}

define i3 @unwritten(ptr %p, i1 %c) {
  %v0 = alloca [32 x i8]
  %s = {{select i1 %c, ptr %v0, ptr %p|getelementptr i8, ptr %v0, i64 0|getelementptr i8, ptr %v0, i64 1}}
  store i3 1, ptr {{%v0|%s|%p}}
  %r = load i3, ptr {{%v0|%s}}
  ret i3 %r
}

define i3 @written_on_one_way(i3 %x, i1 noundef %c) {
entry:
  %v0 = alloca [32 x i8]
  {{store i3 1, ptr %v0|}}
  br i1 %c, label %arm, label %join
arm:
  store i3 %x, ptr %v0
  br label %join
join:
  %r = load i3, ptr %v0
  ret i3 %r
}
