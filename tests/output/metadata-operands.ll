; A value that a call names as metadata is not used, and may be defined after the call.
define i32 @f(i32 %x) {
  call void @llvm.mention(metadata i32 %later)
  %later = add i32 %x, 0
  %dead = mul i32 %x, %x
  call void @llvm.mention(metadata i32 %dead)
  ret i32 %later
}

declare void @llvm.mention(metadata)
