; An intrinsic that the optimizer brings in is declared once, and not if the module declares it.
; ARGS: --cost size
declare i16 @llvm.umin.i16(i16, i16)

define i8 @first(i8 %a, i8 %b) {
  %less = icmp ult i8 %a, %b
  %r = select i1 %less, i8 %a, i8 %b
  ret i8 %r
}

define i8 @second(i8 %a, i8 %b) {
  %less = icmp ult i8 %a, %b
  %r = select i1 %less, i8 %a, i8 %b
  ret i8 %r
}

define i16 @declared(i16 %a, i16 %b) {
  %less = icmp ult i16 %a, %b
  %r = select i1 %less, i16 %a, i16 %b
  ret i16 %r
}
