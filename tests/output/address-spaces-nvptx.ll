; ARGS: -mtriple=nvptx64-nvidia-cuda --passes infer-address-spaces

; A kernel's byval argument is in parameter space, which only the back end may name.
define ptx_kernel void @kernel(ptr %out, ptr byval(i32) %in) {
  %value = load i32, ptr %in
  store volatile i32 %value, ptr %out
  ret void
}

; The lifetime marker has to name the alloca itself.
define i32 @device(ptr %anywhere, ptr byval(i32) %in) {
  %slot = alloca i32
  call void @llvm.lifetime.start.p0(ptr %slot)
  %value = load i32, ptr %in
  store i32 %value, ptr %slot
  %other = load i32, ptr %anywhere
  ret i32 %other
}

declare void @llvm.lifetime.start.p0(ptr)
