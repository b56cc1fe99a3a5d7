; Loads are reused where nothing may have written, and values are shared without entering a loop.
; ARGS: --cost size

; CHECK-LABEL: define i32 @past_a_neighbour(
; CHECK-NOT: load
; CHECK: ret i32 %1
define i32 @past_a_neighbour(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %next = getelementptr i8, ptr %p, i64 4
  store i32 0, ptr %next
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @overlapped(
; CHECK: load
define i32 @overlapped(ptr %p, i32 %x) {
  store i32 %x, ptr %p
  %inside = getelementptr i8, ptr %p, i64 3
  store i8 0, ptr %inside
  %v = load i32, ptr %p
  ret i32 %v
}

; CHECK-LABEL: define i32 @copied_for_the_callee(
; CHECK-COUNT-2: call i32 @first_field
define i32 @copied_for_the_callee(ptr %p) {
  %before = call i32 @first_field(ptr byval(i32) %p)
  store i32 7, ptr %p
  %after = call i32 @first_field(ptr byval(i32) %p)
  %r = sub i32 %after, %before
  ret i32 %r
}

; CHECK-LABEL: define void @only_written(
; CHECK-NEXT: ret void
define void @only_written(i32 %x) {
  %slot = alloca [2 x i32]
  %second = getelementptr i32, ptr %slot, i64 1
  %square = mul i32 %x, %x
  store i32 %square, ptr %second
  ret void
}

; CHECK-LABEL: define void @in_both_arms(
; CHECK-NEXT: mul
; CHECK-NOT: mul
; CHECK: ret void
define void @in_both_arms(i1 %c, i32 %x) {
entry:
  br i1 %c, label %left, label %right
left:
  %l = mul i32 %x, %x
  call void @use(i32 %l)
  ret void
right:
  %r = mul i32 %x, %x
  call void @use(i32 %r)
  unreachable
}

; Above both exits the product would be computed on every trip.
; CHECK-LABEL: define i32 @after_two_exits(
; CHECK: switch
; CHECK-COUNT-2: mul
define i32 @after_two_exits() {
entry:
  br label %loop
loop:
  %x = call i32 @next()
  %y = call i32 @next()
  switch i32 %y, label %loop [ i32 0, label %first
                               i32 1, label %second ]
first:
  %a = mul i32 %x, %x
  ret i32 %a
second:
  %b = mul i32 %x, %x
  call void @use(i32 %b)
  ret i32 0
}

declare void @use(i32)
declare i32 @next()
declare i32 @first_field(ptr byval(i32)) memory(none) nounwind willreturn
