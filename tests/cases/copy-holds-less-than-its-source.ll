; A part of an alloca that no copy has reached is `undef`. The source may be poison there, or another's to write.
; ARGS: --cost size
@holed = constant [2 x i32] [i32 1, i32 poison], align 4
@whole = constant [2 x i32] [i32 1, i32 2], align 4

; CHECK-LABEL: define i32 @past_the_end(
; CHECK-NOT: @holed, i64 %
; CHECK: ret
define i32 @past_the_end(i64 %i) {
  %a = alloca [2 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @holed, i64 4, i1 false)
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %v = load i32, ptr %p, align 4
  ret i32 %v
}

; CHECK-LABEL: define i32 @on_one_path(
; CHECK: alloca
define i32 @on_one_path(ptr noalias readonly align 4 dereferenceable(4) %source, i1 %c) {
  %a = alloca i32, align 4
  br i1 %c, label %copy, label %join
copy:
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr %source, i64 4, i1 false)
  br label %join
join:
  %v = load i32, ptr %a, align 4
  ret i32 %v
}

; The callee may leave its argument dead, which a constant must not be.
; CHECK-LABEL: define void @dead_after_the_call(
; CHECK: alloca
declare void @consume(ptr dead_on_return readonly captures(none))
define void @dead_after_the_call() {
  %a = alloca [2 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @whole, i64 8, i1 false)
  call void @consume(ptr %a)
  ret void
}

; Any value refines `undef`.
; CHECK-LABEL: define i32 @without_poison(
; CHECK-NOT: alloca
define i32 @without_poison(i64 %i) {
  %a = alloca [2 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @whole, i64 4, i1 false)
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %v = load i32, ptr %p, align 4
  ret i32 %v
}
