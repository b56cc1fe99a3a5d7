; These hold only because of what attributes, flags or the layout say.

target datalayout = "p:32:32"

; CHECK: class: proved as written
; CHECK: if is.fpclass(x, 
define float @src_class(float nofpclass(nzero nan) %x) {
  %r = fadd float %x, 0.0
  ret float %r
}

define float @tgt_class(float nofpclass(nzero nan) %x) {
  ret float %x
}

; CHECK: narrow: proved as written
; CHECK: if P == 32
define i1 @src_narrow(ptr %p) {
  %a = ptrtoint ptr %p to i64
  %r = icmp ult i64 %a, 4294967296
  ret i1 %r
}

define i1 @tgt_narrow(ptr %p) {
  ret i1 true
}

; CHECK: regroup: proved as written over the reals, as its fast-math flags allow
define float @src_regroup(float %x) {
  %a = fmul reassoc float %x, 3.0
  %r = fmul reassoc float %a, 5.0
  ret float %r
}

define float @tgt_regroup(float %x) {
  %r = fmul reassoc float %x, 15.0
  ret float %r
}

; CHECK: exit 0
