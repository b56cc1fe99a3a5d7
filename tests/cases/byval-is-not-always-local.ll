; A `byval` argument need not lie in local memory: LLVM's inliner gives a callee that only reads the caller's own pointer.
; ARGS: --cost nvptx
; THEN: default<O2>

; CHECK-LABEL: define ptx_kernel void @kernel(
; CHECK-NOT: addrspacecast ptr %global to ptr addrspace(5)
target triple = "nvptx64-nvidia-cuda"
define internal i32 @read(ptr byval([64 x i32]) align 4 %s, i64 %i) memory(argmem: read) {
  %p = getelementptr inbounds i32, ptr %s, i64 %i
  %v = load i32, ptr %p, align 4
  ret i32 %v
}
define ptx_kernel void @kernel(ptr align 4 %global, ptr %out, i64 %i) {
  %v = call i32 @read(ptr byval([64 x i32]) align 4 %global, i64 %i)
  store i32 %v, ptr %out
  ret void
}
