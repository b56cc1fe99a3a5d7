; LLVM gives this module the layout of its triple, which no cost model describes. So nothing may assume one.
; ARGS: --cost size
target triple = "powerpc-unknown-linux-gnu"

@word = constant i16 258

; CHECK-LABEL: define i8 @first_byte(
; CHECK-NEXT: load i8
define i8 @first_byte() {
  %v = load i8, ptr @word
  ret i8 %v
}

; CHECK-LABEL: define ptr @after_a_pointer(
; CHECK-NEXT: getelementptr ptr
define ptr @after_a_pointer(ptr %p) {
  %a = getelementptr ptr, ptr %p, i32 1
  %b = getelementptr i8, ptr %a, i32 1
  ret ptr %b
}
