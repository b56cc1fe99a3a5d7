; No cast between an integer and a non-integral pointer is added to a path, or to another turn of a loop.
; ARGS: --cost size
target datalayout = "e-ni:1"
declare void @use(i64)

; CHECK-LABEL: define void @in_two_arms(
; CHECK-NEXT: br i1
define void @in_two_arms(i1 %c, ptr addrspace(1) %p) {
  br i1 %c, label %a, label %b
a:
  %x = ptrtoint ptr addrspace(1) %p to i64
  call void @use(i64 %x)
  ret void
b:
  %y = ptrtoint ptr addrspace(1) %p to i64
  call void @use(i64 %y)
  unreachable
}

; CHECK-LABEL: define i64 @of_a_phi(
; CHECK: phi ptr addrspace(1)
; CHECK-NEXT: ptrtoint
define i64 @of_a_phi(i1 %c, i64 %x, ptr addrspace(1) %p) {
entry:
  br i1 %c, label %a, label %join
a:
  %q = inttoptr i64 %x to ptr addrspace(1)
  br label %join
join:
  %both = phi ptr addrspace(1) [ %p, %entry ], [ %q, %a ]
  %r = ptrtoint ptr addrspace(1) %both to i64
  ret i64 %r
}
