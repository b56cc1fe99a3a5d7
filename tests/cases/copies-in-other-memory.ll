; Sources other than constant globals, and readers in other address spaces.
; ARGS: -mtriple=amdgcn-amd-amdhsa --cost size

; CHECK: @0 = private addrspace(4) constant [2 x i32] [i32 1, i32 2], align 8
@small = private addrspace(4) constant [2 x i32] [i32 1, i32 2], align 4
@exported = addrspace(4) constant [2 x i32] [i32 1, i32 2], align 4

; CHECK-LABEL: define i32 @from_an_argument(
; CHECK-NOT: alloca
; CHECK: ret i32
define i32 @from_an_argument(ptr noalias readonly align 4 dereferenceable(16) %in, i32 %i) {
  %copy = alloca [4 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p0.i64(ptr addrspace(5) %copy, ptr %in, i64 16, i1 false)
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; Another pointer may write to this argument.
; CHECK-LABEL: define i32 @from_an_aliased_argument(
; CHECK: alloca
define i32 @from_an_aliased_argument(ptr readonly align 4 dereferenceable(16) %in, ptr %out, i32 %i) {
  %copy = alloca [4 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p0.i64(ptr addrspace(5) %copy, ptr %in, i64 16, i1 false)
  store i32 0, ptr %out
  %p = getelementptr inbounds i32, ptr addrspace(5) %copy, i32 %i
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: define void @copied_on(
; CHECK-NEXT: call void @llvm.memcpy.p0.p4.i64(ptr %0, ptr addrspace(4) align 8 @0
define void @copied_on(ptr %out) {
  %copy = alloca [2 x i32], align 8, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @small, i64 8, i1 false)
  call void @llvm.memcpy.p0.p5.i64(ptr %out, ptr addrspace(5) align 8 %copy, i64 7, i1 false)
  ret void
}

; Other modules have seen the alignment of this global.
; CHECK-LABEL: define void @too_little_aligned(
; CHECK: alloca
define void @too_little_aligned(ptr %out) {
  %copy = alloca [2 x i32], align 8, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @exported, i64 8, i1 false)
  call void @llvm.memcpy.p0.p5.i64(ptr %out, ptr addrspace(5) align 8 %copy, i64 8, i1 false)
  ret void
}

; No cast leads from constant memory to the stack.
; CHECK-LABEL: define i32 @beside_a_stack_pointer(
; CHECK: alloca
; CHECK-NOT: addrspacecast
; CHECK: ret i32
define i32 @beside_a_stack_pointer(i1 %c, ptr addrspace(5) %other) {
  %copy = alloca [2 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @exported, i64 8, i1 false)
  %p = select i1 %c, ptr addrspace(5) %copy, ptr addrspace(5) %other
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @then_another_pointer(
; CHECK-NOT: alloca
; CHECK: ret i32
define i32 @then_another_pointer(ptr %other) {
entry:
  %copy = alloca [2 x i32], align 4, addrspace(5)
  call void @llvm.memcpy.p5.p4.i64(ptr addrspace(5) %copy, ptr addrspace(4) @exported, i64 8, i1 false)
  %flat = addrspacecast ptr addrspace(5) %copy to ptr
  br label %loop
loop:
  %p = phi ptr [ %flat, %entry ], [ %other, %loop ]
  %more = call i1 @poll()
  br i1 %more, label %loop, label %exit
exit:
  %v = load i32, ptr %p
  ret i32 %v
}

declare i1 @poll()
declare void @llvm.memcpy.p5.p0.i64(ptr addrspace(5), ptr, i64, i1)
declare void @llvm.memcpy.p5.p4.i64(ptr addrspace(5), ptr addrspace(4), i64, i1)
declare void @llvm.memcpy.p0.p5.i64(ptr, ptr addrspace(5), i64, i1)
