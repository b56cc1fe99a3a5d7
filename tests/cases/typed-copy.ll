; A read moves to the source of its copy through the casts that typed pointers need.
; ARGS: --cost size

; CHECK-LABEL: define i16 @typed(
; CHECK-NOT: alloca
; CHECK: getelementptr inbounds [4 x i32], ptr {{[@%]}}
; CHECK: load i16
@table = private constant [4 x i32] [i32 1, i32 5, i32 3, i32 9], align 4
declare void @llvm.memcpy.p0i8.p0i8.i64(i8*, i8*, i64, i1)
define i16 @typed(i64 %i, i1 %c, i16* %other) {
  %copy = alloca [4 x i32], align 4
  %bytes = bitcast [4 x i32]* %copy to i8*
  call void @llvm.memcpy.p0i8.p0i8.i64(i8* %bytes, i8* bitcast ([4 x i32]* @table to i8*), i64 16, i1 false)
  %entry = getelementptr inbounds [4 x i32], [4 x i32]* %copy, i64 0, i64 %i
  %half = bitcast i32* %entry to i16*
  %p = select i1 %c, i16* %half, i16* %other
  %v = load i16, i16* %p
  ret i16 %v
}
