; A load from a constant global folds by the data layout, unless the linker may replace the global.
; ARGS: --cost size
target datalayout = "e-i64:64"

%pair = type { i8, i32, ptr }
@text = private constant [5 x i8] c"abcd\00"
@pairs = linkonce_odr constant [2 x %pair] [%pair zeroinitializer, %pair { i8 7, i32 258, ptr @text }]
@weak = weak constant i32 1
@variable = global i32 1

; CHECK-LABEL: define i16 @two_bytes(
; CHECK-NEXT: ret i16 25442
define i16 @two_bytes() {
  %p = getelementptr i8, ptr @text, i64 1
  %v = load i16, ptr %p, align 1
  ret i16 %v
}

; CHECK-LABEL: define i8 @byte_of_a_field(
; CHECK-NEXT: ret i8 1
define i8 @byte_of_a_field() {
  %field = getelementptr [2 x %pair], ptr @pairs, i64 0, i64 1, i32 1
  %p = getelementptr i8, ptr %field, i64 1
  %v = load i8, ptr %p
  ret i8 %v
}

; CHECK-LABEL: define i8 @through_a_pointer(
; CHECK-NEXT: ret i8 97
define i8 @through_a_pointer() {
  %p = load ptr, ptr getelementptr (i8, ptr @pairs, i64 24)
  %v = load i8, ptr %p
  ret i8 %v
}

; CHECK-LABEL: define i32 @not_known(
; CHECK-COUNT-3: load
define i32 @not_known() {
  %a = load i32, ptr @weak
  %b = load i32, ptr @variable
  %past_the_end = load i32, ptr getelementptr (i8, ptr @text, i64 2), align 1
  %sum = add i32 %a, %b
  %r = xor i32 %sum, %past_the_end
  ret i32 %r
}
