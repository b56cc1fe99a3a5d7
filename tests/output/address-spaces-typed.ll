; A cast between typed pointers may change the pointee too.
; ARGS: -mtriple=amdgcn-amd-amdhsa --passes infer-address-spaces

define void @clear(float addrspace(3)* %local) {
  %words = addrspacecast float addrspace(3)* %local to i32*
  store i32 1, i32* %words
  %bytes = bitcast i32* %words to i8*
  call void @llvm.memset.p0i8.i64(i8* %bytes, i8 0, i64 2, i1 false)
  ret void
}

declare void @llvm.memset.p0i8.i64(i8*, i8, i64, i1)
