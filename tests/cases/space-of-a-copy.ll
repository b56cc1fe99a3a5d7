; A call that reads nothing may still look at the address, here at its space.
; ARGS: --cost size

; CHECK-LABEL: define i1 @f(
; CHECK-NOT: {{isspacep.*@g|addrspacecast}}
target triple = "nvptx64-nvidia-cuda"
@g = addrspace(4) constant [4 x i32] [i32 1, i32 2, i32 3, i32 4], align 4
declare void @llvm.memcpy.p0.p4.i64(ptr, ptr addrspace(4), i64, i1)
declare i1 @llvm.nvvm.isspacep.local(ptr captures(none)) nocallback nofree nosync nounwind speculatable willreturn memory(none)
define i1 @f() {
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %a, ptr addrspace(4) align 4 @g, i64 16, i1 false)
  %r = call i1 @llvm.nvvm.isspacep.local(ptr %a)
  ret i1 %r
}

; So may one that reads.
; CHECK-LABEL: define i32 @reads(
; CHECK: alloca
declare i32 @reader(ptr captures(none)) memory(argmem: read)
define i32 @reads() {
  %a = alloca [4 x i32], align 4
  call void @llvm.memcpy.p0.p4.i64(ptr align 4 %a, ptr addrspace(4) align 4 @g, i64 16, i1 false)
  %r = call i32 @reader(ptr %a)
  ret i32 %r
}
