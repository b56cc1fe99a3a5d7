; A call that reads memory also reads the state that no pointer reaches, such as the rounding mode.
; ARGS: --cost size

declare i32 @fegetround() nounwind willreturn memory(read)
declare void @llvm.set.rounding(i32) nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite)

; CHECK-LABEL: define i32 @in_a_block(
; CHECK-COUNT-2: call i32 @fegetround
define i32 @in_a_block() {
  %before = call i32 @fegetround()
  call void @llvm.set.rounding(i32 2)
  %after = call i32 @fegetround()
  %r = sub i32 %after, %before
  ret i32 %r
}

; CHECK-LABEL: define i32 @on_one_path(
; CHECK-COUNT-2: call i32 @fegetround
define i32 @on_one_path(i1 %c) {
  %before = call i32 @fegetround()
  br i1 %c, label %set, label %join
set:
  call void @llvm.set.rounding(i32 2)
  br label %join
join:
  %after = call i32 @fegetround()
  %r = sub i32 %after, %before
  ret i32 %r
}

; CHECK-LABEL: define void @around_a_loop(
; CHECK-COUNT-2: call i32 @fegetround
define void @around_a_loop() {
  %before = call i32 @fegetround()
  br label %loop
loop:
  %now = call i32 @fegetround()
  call void @llvm.set.rounding(i32 2)
  %same = icmp eq i32 %now, %before
  br i1 %same, label %loop, label %exit
exit:
  ret void
}

; CHECK-LABEL: define i64 @target_register(
; CHECK-COUNT-2: call i64 @read_mode
declare i64 @read_mode() nounwind willreturn memory(inaccessiblemem: read)
declare void @llvm.aarch64.set.fpmr(i64) nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: write)
define i64 @target_register() {
  %before = call i64 @read_mode()
  call void @llvm.aarch64.set.fpmr(i64 1)
  %after = call i64 @read_mode()
  %r = sub i64 %after, %before
  ret i64 %r
}

; What reads only through pointers does not see that state, and a store does not change it.
; CHECK-LABEL: define i64 @apart(
; CHECK: ret i64 0
declare i64 @length(ptr) nounwind willreturn memory(argmem: read)
define i64 @apart(ptr %p) {
  %a = call i64 @length(ptr %p)
  call void @llvm.set.rounding(i32 2)
  %b = call i64 @length(ptr %p)
  %c = call i64 @read_mode()
  store i8 0, ptr %p
  %d = call i64 @read_mode()
  %first = sub i64 %a, %b
  %second = sub i64 %c, %d
  %r = or i64 %first, %second
  ret i64 %r
}
