; ARGS: -mtriple=amdgcn-amd-amdhsa --passes infer-address-spaces

@table = addrspace(3) global [16 x i32] poison
@far = addrspace(1) global i32 0

; The whole loop moves, and the call gets its flat pointer by a cast.
define void @loop(ptr addrspace(3) %base, i32 %n) {
entry:
  %start = addrspacecast ptr addrspace(3) %base to ptr
  %end = getelementptr inbounds i32, ptr %start, i32 %n
  br label %loop
loop:
  %p = phi ptr [ %start, %entry ], [ %next, %loop ]
  store i32 0, ptr %p
  call void @escape(ptr %p)
  %next = getelementptr inbounds i32, ptr %p, i64 1
  %done = icmp eq ptr %next, %end
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

; The stored value and the volatile access stay flat.
define void @accesses(ptr addrspace(3) %local, ptr addrspace(4) %constant, ptr %other) {
  %p = addrspacecast ptr addrspace(3) %local to ptr
  %c = addrspacecast ptr addrspace(4) %constant to ptr
  store ptr %p, ptr %p
  store volatile i32 1, ptr %p
  %old = atomicrmw xchg ptr %p, ptr %p seq_cst
  %pair = cmpxchg ptr %p, ptr %p, ptr %other seq_cst seq_cst
  %kept = atomicrmw volatile add ptr %p, i32 1 seq_cst
  call void @llvm.memcpy.p0.p0.i64(ptr nonnull align 4 %p, ptr %c, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %other, ptr %p, i64 8, i1 false)
  call void @llvm.memcpy.p0.p0.i64(ptr %other, ptr %p, i64 8, i1 true)
  store i32 2, ptr %c
  ret void
}

; The local null is not the flat one, so only the access may move.
define i1 @maybe_null(i1 %c, ptr addrspace(3) %local) {
  %flat = addrspacecast ptr addrspace(3) %local to ptr
  %p = select i1 %c, ptr %flat, ptr null
  store i32 0, ptr %p
  %absent = icmp eq ptr %p, null
  ret i1 %absent
}

define i1 @order(ptr addrspace(3) %a, ptr addrspace(3) %b, ptr addrspace(1) %c, ptr addrspace(1) %d) {
  %fa = addrspacecast ptr addrspace(3) %a to ptr
  %fb = addrspacecast ptr addrspace(3) %b to ptr
  %fc = addrspacecast ptr addrspace(1) %c to ptr
  %fd = addrspacecast ptr addrspace(1) %d to ptr
  %stays = icmp ult ptr %fa, %fb
  %moves = icmp ult ptr %fc, %fd
  %both = and i1 %stays, %moves
  ret i1 %both
}

define void @masks(ptr addrspace(3) %local, i64 %any) {
  %flat = addrspacecast ptr addrspace(3) %local to ptr
  %aligned = call ptr @llvm.ptrmask.p0.i64(ptr %flat, i64 -16)
  store i8 1, ptr %aligned
  %high = or i64 %any, -256
  %low = call ptr @llvm.ptrmask.p0.i64(ptr %flat, i64 %high)
  store i8 2, ptr %low
  %unknown = call ptr @llvm.ptrmask.p0.i64(ptr %flat, i64 %any)
  store i8 3, ptr %unknown
  ret void
}

define void @through_integers(ptr addrspace(1) %global, ptr addrspace(3) %local) {
  %bits = ptrtoint ptr addrspace(1) %global to i64
  %same = inttoptr i64 %bits to ptr
  store i8 1, ptr %same
  %offset = ptrtoint ptr addrspace(3) %local to i64
  %other = inttoptr i64 %offset to ptr
  store i8 2, ptr %other
  ret void
}

define void @constants(i1 %c) {
  store i32 1, ptr getelementptr inbounds (i8, ptr addrspacecast (ptr addrspace(3) @table to ptr), i64 8)
  store i32 2, ptr inttoptr (i64 ptrtoint (ptr addrspace(1) @far to i64) to ptr)
  %p = select i1 %c, ptr addrspacecast (ptr addrspace(3) @table to ptr), ptr inttoptr (i64 4096 to ptr)
  store i32 3, ptr %p
  ret void
}

define <2 x float> @vectors(ptr addrspace(1) %global, <2 x i64> %offsets, <2 x i1> %on) {
  %flat = addrspacecast ptr addrspace(1) %global to ptr
  %first = insertelement <2 x ptr> poison, ptr %flat, i64 0
  %both = shufflevector <2 x ptr> %first, <2 x ptr> poison, <2 x i32> zeroinitializer
  %lanes = getelementptr float, <2 x ptr> %both, <2 x i64> %offsets
  %read = call <2 x float> @llvm.masked.gather.v2f32.v2p0(<2 x ptr> %lanes, <2 x i1> %on, <2 x float> poison)
  ret <2 x float> %read
}

define amdgpu_kernel void @kernel(ptr %out, ptr addrspace(4) %arguments) {
  %in = load ptr, ptr addrspace(4) %arguments
  %value = load i32, ptr %in
  store i32 %value, ptr %out
  ret void
}

; An assumption counts only where it has run.
define void @assumed(ptr %p, ptr %q, i1 %c) {
entry:
  %shared = call i1 @llvm.amdgcn.is.shared(ptr %q)
  %private = call i1 @llvm.amdgcn.is.private(ptr %q)
  %either = or i1 %shared, %private
  %neither = xor i1 %either, true
  call void @llvm.assume(i1 %neither)
  store i32 0, ptr %q
  br i1 %c, label %then, label %exit
then:
  store i32 1, ptr %p
  %is = call i1 @llvm.amdgcn.is.shared(ptr %p)
  call void @llvm.assume(i1 %is)
  store i32 2, ptr %p
  br label %exit
exit:
  store i32 3, ptr %p
  ret void
}

declare void @escape(ptr)
declare void @llvm.assume(i1)
declare i1 @llvm.amdgcn.is.shared(ptr)
declare i1 @llvm.amdgcn.is.private(ptr)
declare ptr @llvm.ptrmask.p0.i64(ptr, i64)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
declare <2 x float> @llvm.masked.gather.v2f32.v2p0(<2 x ptr>, <2 x i1>, <2 x float>)
