; ARGS: --cost size
target datalayout = "e-n8:16:32:64"
@pairs = constant [4 x i16] [i16 1, i16 9, i16 1, i16 5], align 2
@other = constant i16 7
@positions = constant [8 x i8] c"\00\01\06\02\07\05\04\03"

; CHECK-LABEL: define i8 @part_of_a_store(
; CHECK: ret i8 51
define i8 @part_of_a_store(ptr %p) {
  store i32 u0x11223344, ptr %p
  %q = getelementptr i8, ptr %p, i64 1
  %v = load i8, ptr %q
  ret i8 %v
}

; CHECK-LABEL: define float @part_of_a_fill(
; CHECK: ret float 0.0
define float @part_of_a_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 100, i1 false)
  %q = getelementptr i8, ptr %p, i64 96
  %v = load float, ptr %q
  ret float %v
}

; CHECK-LABEL: define float @past_a_fill(
; CHECK: load float
define float @past_a_fill(ptr %p) {
  call void @llvm.memset.p0.i64(ptr %p, i8 0, i64 100, i1 false)
  %q = getelementptr i8, ptr %p, i64 97
  %v = load float, ptr %q
  ret float %v
}

; One poison byte spoils all of the integer, and only one lane of the vector.
; CHECK-LABEL: define <4 x i8> @lanes_stay_apart(
; CHECK: load <4 x i8>
declare void @use(i32) memory(none)
define <4 x i8> @lanes_stay_apart(ptr %p) {
  %whole = load i32, ptr %p
  call void @use(i32 %whole)
  %lanes = load <4 x i8>, ptr %p
  ret <4 x i8> %lanes
}

; CHECK-LABEL: define i16 @through_a_select(
; CHECK-NEXT: select i1 %0, i16 1, i16 7
define i16 @through_a_select(i1 %c) {
  %p = select i1 %c, ptr @pairs, ptr @other
  %v = load i16, ptr %p
  ret i16 %v
}

; CHECK-LABEL: define i16 @every_other_entry(
; CHECK-NEXT: ret i16 1
define i16 @every_other_entry(i64 %i) {
  %p = getelementptr inbounds i32, ptr @pairs, i64 %i
  %v = load i16, ptr %p
  ret i16 %v
}

; Without `inbounds` a multiple of six can wrap around to any even offset.
; CHECK-LABEL: define i1 @all_entries_are_odd(
; CHECK-NEXT: ret i1 true
define i1 @all_entries_are_odd(i64 %i) {
  %p = getelementptr [3 x i16], ptr @pairs, i64 %i
  %v = load i16, ptr %p
  %r = trunc i16 %v to i1
  ret i1 %r
}

; CHECK-LABEL: define i8 @de_bruijn(
; CHECK-NEXT: call i8 @llvm.cttz.i8(i8 %0, i1 false)
; CHECK-NEXT: and i8 %2, 7
define i8 @de_bruijn(i8 %x) {
  %negated = sub i8 0, %x
  %lowest = and i8 %x, %negated
  %product = mul i8 %lowest, 29
  %hash = lshr i8 %product, 5
  %p = getelementptr inbounds i8, ptr @positions, i8 %hash
  %v = load i8, ptr %p
  ret i8 %v
}

; CHECK-LABEL: define i8 @another_hash(
; CHECK: load i8
define i8 @another_hash(i8 %x) {
  %negated = sub i8 0, %x
  %lowest = and i8 %x, %negated
  %product = mul i8 %lowest, 23
  %hash = lshr i8 %product, 5
  %p = getelementptr inbounds i8, ptr @positions, i8 %hash
  %v = load i8, ptr %p
  ret i8 %v
}

; CHECK-LABEL: define i32 @on_both_ways(
; CHECK: phi ptr
; CHECK-NEXT: load i32, ptr %{{[0-9]+}}, align 2
define i32 @on_both_ways(ptr %p, ptr %q, i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  %a = load i32, ptr %p, align 4
  br label %join
no:
  %b = load i32, ptr %q, align 2
  br label %join
join:
  %r = phi i32 [ %a, %yes ], [ %b, %no ]
  ret i32 %r
}

; CHECK-LABEL: define i32 @written_on_one_way(
; CHECK: phi i32
define i32 @written_on_one_way(ptr %p, ptr %q, i1 %c) {
  br i1 %c, label %yes, label %no
yes:
  %a = load i32, ptr %p
  store i32 0, ptr %q
  br label %join
no:
  %b = load i32, ptr %q
  br label %join
join:
  %r = phi i32 [ %a, %yes ], [ %b, %no ]
  ret i32 %r
}
