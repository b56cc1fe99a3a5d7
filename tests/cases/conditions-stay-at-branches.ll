; What both arms of a branch compute runs once either way. Above the branch it would hold a register, and a
; condition would have to leave the flags.
; ARGS: --cost x86-64

; CHECK-LABEL: define void @product(
; CHECK-NEXT: br i1
define void @product(i1 %c, i64 %x, i64 %y) {
  br i1 %c, label %a, label %b
a:
  %p = mul i64 %x, %y
  call void @one(i64 %p)
  ret void
b:
  %q = mul i64 %x, %y
  call void @other(i64 %q)
  ret void
}

; CHECK-LABEL: define void @carry(
; CHECK-NEXT: br i1
define void @carry(i1 %c, i64 %x, i64 %y) {
  br i1 %c, label %a, label %b
a:
  %p = add i64 %x, %y
  %p.wraps = icmp ult i64 %p, %x
  br i1 %p.wraps, label %end, label %a.fits
a.fits:
  call void @one(i64 %p)
  ret void
b:
  %q = add i64 %x, %y
  %q.wraps = icmp ult i64 %q, %x
  br i1 %q.wraps, label %end, label %b.fits
b.fits:
  call void @other(i64 %q)
  ret void
end:
  ret void
}

declare void @one(i64)
declare void @other(i64)
