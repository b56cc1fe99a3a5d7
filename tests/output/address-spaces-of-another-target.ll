; The costs are NVPTX's, but its allocas say nothing about those of x86.
; ARGS: -mtriple=x86_64 --cost nvptx --passes infer-address-spaces

define void @f() {
  %slot = alloca i32
  store i32 1, ptr %slot
  ret void
}
