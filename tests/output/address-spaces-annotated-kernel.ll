; Older front ends mark kernels by metadata, so this byval argument is not known to be local.
; ARGS: -mtriple=nvptx64-nvidia-cuda --passes infer-address-spaces

define i32 @kernel(ptr byval(i32) %in) {
  %value = load i32, ptr %in
  ret i32 %value
}

!nvvm.annotations = !{!0}
!0 = !{ptr @kernel, !"kernel", i32 1}
