; A `musttail` call stays in front of its `ret`, however pure it is.
; ARGS: --cost size

; CHECK-LABEL: define i32 @f(
declare i32 @llvm.umin.i32(i32, i32)
declare void @use(i32)
define i32 @f(i32 %a, i32 %b) {
  %c = icmp eq i32 %a, 77
  br i1 %c, label %x, label %y
x:
  %r = musttail call i32 @llvm.umin.i32(i32 %a, i32 %b)
  ret i32 %r
y:
  %q = call i32 @llvm.umin.i32(i32 %a, i32 %b)
  call void @use(i32 %q)
  ret i32 0
}

; CHECK-LABEL: define i32 @folds(
; CHECK-NEXT: musttail call
define i32 @folds(i32 %a, i32 %b) {
  %r = musttail call i32 @llvm.umin.i32(i32 %a, i32 %a)
  ret i32 %r
}
