; A global without `align` has its preferred alignment, here 16. Raising that must not lower it.
; ARGS: --cost size

; CHECK: @g = constant [32 x i8] c"{{[0-9a-f]+"(, align (16|32|64))?$}}
target datalayout = "e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128"
target triple = "x86_64-unknown-linux-gnu"
@pad = constant [4 x i8] c"abc\00", align 16
@g = constant [32 x i8] c"0123456789abcdef0123456789abcdef"
@f = private constant [7 x i8] c"%d %d\0A\00"
declare i32 @printf(ptr, ...)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
define i32 @pick(i64 %i) noinline {
  %a = alloca [8 x i32], align 4
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr @g, i64 32, i1 false)
  %p = getelementptr inbounds i32, ptr %a, i64 %i
  %v = load i32, ptr %p, align 4
  ret i32 %v
}
define i32 @main() {
  %v = call i32 @pick(i64 1)
  %w = load volatile <4 x i32>, ptr @g, align 16
  %e = extractelement <4 x i32> %w, i32 0
  call i32 (ptr, ...) @printf(ptr @f, i32 %v, i32 %e)
  ret i32 0
}

; An alloca without `align` has its preferred alignment too: 8 for a struct. The source is not known to have that.
; CHECK-LABEL: define i64 @from_argument(
; CHECK: alloca
define i64 @from_argument(ptr noalias readonly align 4 %source) {
  %a = alloca { i32, i32 }
  call void @llvm.memcpy.p0.p0.i64(ptr %a, ptr align 4 %source, i64 8, i1 false)
  %v = load i64, ptr %a, align 8
  ret i64 %v
}
