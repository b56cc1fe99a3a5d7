; Each kind of top-level entity, and each kind of constant.
source_filename = "top\5Clevel.c"
target datalayout = "e-p1:32:32-A5-G1"
module asm "nop ; not a comment"

%pair = type { i8, ptr }
%"packed pair" = type <{ i8, i32 }>
%hidden = type opaque
%0 = type { %pair, [2 x <2 x half>] }
%word = type i32
$group = comdat any

@0 = private constant [4 x i8] c"a\00\\\22"
@"" = global i8 1 @after = global ptr @1 /* two on a line */
@tls = thread_local(initialexec) global %word 7, section ".tdata", comdat($group), align 4, !note !0
@outside = external addrspace(1) global %hidden
@alias = weak alias i8, getelementptr inbounds (i8, ptr @0, i64 1)
@chosen = ifunc void (), ptr @resolver

declare !note !0 extern_weak void @sink(...) #0

define internal ptr @resolver() unnamed_addr section ".text" align 16 gc "shadow-stack" prefix { i8 } { i8 1 } !note !{} {
  ret ptr null
}

define void @constants() comdat($group) {
  call void (...) @sink(i1 true, i8 255, i8 u0xF0, i16 s0x7F, i128 -170141183460469231731687303715884105728, i200 -1)
  call void (...) @sink(half 0xH3C00, float 1.5e+3, double 0x7FF8000000000000, x86_fp80 0xK3FFF8000000000000000)
  call void (...) @sink(%pair { i8 1, ptr @tls }, %"packed pair" <{ i8 1, i32 undef }>, %0 zeroinitializer, {} {})
  call void (...) @sink([2 x i8] c"\FF;", [1 x i8] [i8 poison], [0 x i8] [], <2 x i8> <i8 1, i8 poison>)
  call void (...) @sink(<2 x i8> splat (i8 3), <vscale x 2 x float> splat (float 1.0), <2 x ptr> zeroinitializer)
  call void (...) @sink(i64 sub nsw (i64 ptrtoint (ptr @tls to i64), i64 1), ptr addrspacecast (ptr addrspace("G") @outside to ptr))
  call void (...) @sink(ptr getelementptr inbounds nuw inrange(-1, 1) ([4 x i8], ptr @0, i64 0, i64 2))
  call void (...) @sink(ptr dso_local_equivalent @resolver, ptr no_cfi @resolver, ptr ptrauth (ptr @tls, i32 0))
  call void (...) @sink(target("example", i8, 4) poison)
  ret void
}

attributes #0 = { nounwind memory(argmem: read) alignstack=8 "key"="va}ue" "flag" }

!named = !{!0, !1}
!0 = !{!"text ( with ; brackets", ptr @tls, null}
!1 = distinct !{i8 1, i1 false}
