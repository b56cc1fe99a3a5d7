; PTX has no volatile access to constant or local memory.
; ARGS: --passes infer-address-spaces

; CHECK-LABEL: define i32 @vol(
; CHECK-NOT: {{(load|store) volatile .*addrspace\([45]\)}}
target triple = "nvptx64-nvidia-cuda"
declare void @llvm.memset.p0.i64(ptr, i8, i64, i1)
define i32 @vol(ptr addrspace(1) %g, ptr addrspace(3) %s, ptr addrspace(4) %c, ptr addrspace(5) %l) {
  %fg = addrspacecast ptr addrspace(1) %g to ptr
  %fs = addrspacecast ptr addrspace(3) %s to ptr
  %fc = addrspacecast ptr addrspace(4) %c to ptr
  %fl = addrspacecast ptr addrspace(5) %l to ptr
  %a = load volatile i32, ptr %fg
  %b = load volatile i32, ptr %fs
  %d = load volatile i32, ptr %fc
  %e = load volatile i32, ptr %fl
  store volatile i32 %a, ptr %fl
  store volatile i32 %d, ptr %fs
  %x = atomicrmw volatile add ptr %fs, i32 %e monotonic
  call void @llvm.memset.p0.i64(ptr %fl, i8 0, i64 8, i1 true)
  %r = add i32 %b, %x
  ret i32 %r
}

; Nor has it a compare-and-swap on local memory.
; CHECK-LABEL: define void @exchange(
; CHECK: cmpxchg ptr addrspace(3)
; CHECK: cmpxchg ptr %
define void @exchange(ptr addrspace(3) %s, ptr addrspace(5) %l) {
  %fs = addrspacecast ptr addrspace(3) %s to ptr
  %fl = addrspacecast ptr addrspace(5) %l to ptr
  cmpxchg ptr %fs, i32 0, i32 1 monotonic monotonic
  cmpxchg ptr %fl, i32 0, i32 1 monotonic monotonic
  ret void
}
