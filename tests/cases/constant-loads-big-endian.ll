; The first byte is the most significant one.
; ARGS: --cost size
target datalayout = "E"

@words = constant { i16, i16 } { i16 258, i16 772 }

; CHECK-LABEL: define i16 @across_two_fields(
; CHECK-NEXT: ret i16 515
define i16 @across_two_fields() {
  %v = load i16, ptr getelementptr (i8, ptr @words, i64 1), align 1
  ret i16 %v
}
