; A use-list order counts uses, so all of them go once any function has changed.
@g = global i8 0

define void @changed() {
  %dead = getelementptr i8, ptr @g, i64 1
  store i8 0, ptr @g
  ret void
}

define void @unchanged(ptr %p, ptr %q) {
  store volatile ptr %p, ptr %q
  store volatile ptr %p, ptr %q
  ret void
  uselistorder ptr %p, { 1, 0 }
}

uselistorder ptr @g, { 1, 0 }
