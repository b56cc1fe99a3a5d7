; The local array only ever holds a constant, so its reads go to the constant itself.
target triple = "x86_64-unknown-linux-gnu"

@primes = private unnamed_addr constant [8 x i32] [i32 2, i32 3, i32 5, i32 7, i32 11, i32 13, i32 17, i32 19], align 16

define i32 @prime(i1 %is.late, i64 %index) {
entry:
  %copy = alloca [8 x i32], align 16
  call void @llvm.memcpy.p0.p0.i64(ptr align 16 %copy, ptr align 16 @primes, i64 32, i1 false)
  br i1 %is.late, label %late, label %read

late:
  %second.half = getelementptr inbounds i32, ptr %copy, i64 4
  br label %read

read:
  %half = phi ptr [ %copy, %entry ], [ %second.half, %late ]
  %place = getelementptr inbounds i32, ptr %half, i64 %index
  %prime = load i32, ptr %place, align 4
  ret i32 %prime
}
