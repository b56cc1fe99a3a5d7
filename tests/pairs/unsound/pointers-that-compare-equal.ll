define ptr @src(ptr %p, ptr %q) {
  %same = icmp eq ptr %p, %q
  %r = select i1 %same, ptr %p, ptr %q
  ret ptr %r
}

define ptr @tgt(ptr %p, ptr %q) {
  ret ptr %q
}
