; The flat space is 4, and 0 is a specific one.
; ARGS: -mtriple=spirv64-unknown-unknown --passes infer-address-spaces

define spir_kernel void @kernel(ptr addrspace(1) %global) {
  %slot = alloca i32
  %private = addrspacecast ptr %slot to ptr addrspace(4)
  %out = addrspacecast ptr addrspace(1) %global to ptr addrspace(4)
  %value = load i32, ptr addrspace(4) %private
  store i32 %value, ptr addrspace(4) %out
  ret void
}
