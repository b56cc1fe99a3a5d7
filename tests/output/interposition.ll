; Where the module allows interposition, only a constant that is `dso_local` is known to keep its value.
@open = constant i8 1
@local = dso_local constant i8 2

define i8 @f() {
  %a = load i8, ptr @open
  %b = load i8, ptr @local
  %sum = add i8 %a, %b
  ret i8 %sum
}

!llvm.module.flags = !{!0}
!0 = !{i32 1, !"SemanticInterposition", i32 1}
