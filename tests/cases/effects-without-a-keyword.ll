; A call that only writes an unread alloca goes, unless it is volatile or is inline assembly.
; ARGS: --cost size

declare void @fill(ptr captures(none)) nosync nounwind willreturn memory(argmem: write)
declare void @llvm.matrix.column.major.store.v4f32.i64(<4 x float>, ptr captures(none), i64, i1, i32, i32) nosync nounwind willreturn memory(argmem: write)
declare i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32>, i32, i32, i32) nosync nounwind willreturn memory(read)

; CHECK-LABEL: define void @plain(
; CHECK-NEXT: ret void
define void @plain() {
  %a = alloca i32
  call void @fill(ptr %a)
  ret void
}

; CHECK-LABEL: define void @volatile_store(
; CHECK: call void @llvm.matrix.column.major.store
define void @volatile_store(<4 x float> %m) {
  %a = alloca <4 x float>
  call void @llvm.matrix.column.major.store.v4f32.i64(<4 x float> %m, ptr %a, i64 2, i1 true, i32 2, i32 2)
  ret void
}

; CHECK-LABEL: define void @assembly(
; CHECK: call void asm sideeffect
define void @assembly() {
  %a = alloca i32
  call void asm sideeffect "", "r"(ptr captures(none) %a) nosync nounwind willreturn memory(argmem: write)
  ret void
}

; CHECK-LABEL: define void @volatile_bit(
; CHECK: call i32 @llvm.amdgcn.raw.buffer.load
define void @volatile_bit(<4 x i32> %buffer) {
  %unused = call i32 @llvm.amdgcn.raw.buffer.load.i32(<4 x i32> %buffer, i32 0, i32 0, i32 -2147483648)
  ret void
}
