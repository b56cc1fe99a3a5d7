; Each instruction, with its optional parts.
declare i32 @personality(...)
declare i8 @callee(i8)

define <2 x float> @values(i8 %i, float %f, <2 x float> %v, { i8, [2 x i1] } %s, <2 x ptr> %ps, ptr %p) {
  %sum = add nuw nsw i8 %i, 1
  %part = udiv exact i8 %sum, 3
  %bits = or disjoint i8 %part, -128
  %less = icmp samesign ult i8 %bits, %i
  %negated = fneg fast float %f
  %rest = frem nnan ninf float %negated, 2.0
  %ordered = fcmp reassoc ord float %rest, %f
  %converted = uitofp nneg i8 %i to float
  %chosen = select nsz i1 %less, float %rest, float %converted
  %frozen = freeze { i8, [2 x i1] } %s
  %changed = insertvalue { i8, [2 x i1] } %frozen, i1 %ordered, 1, 0
  %field = extractvalue { i8, [2 x i1] } %changed, 0, !note !0
  %lane = extractelement <2 x float> %v, i8 %field
  %inserted = insertelement <2 x float> %v, float %chosen, i64 1
  %mixed = shufflevector <2 x float> %inserted, <2 x float> poison, <2 x i32> <i32 1, i32 poison>
  %addresses = getelementptr nusw { i8, i8 }, ptr %p, <2 x i64> <i64 0, i64 1>, i32 1
  store <2 x ptr> %addresses, ptr %p
  store float %lane, ptr %p, !note !{i8 1}
  ret <2 x float> %mixed
}

define void @memory(ptr %p, i32 %n) {
  %slot = alloca i32, i32 %n, align 8, addrspace(5)
  %error = alloca swifterror ptr
  %seen = load atomic volatile i32, ptr %p syncscope("agent") acquire, align 4
  store atomic i32 %seen, ptr addrspace(5) %slot release, align 4
  %old = atomicrmw volatile umax ptr %p, i32 %n monotonic, align 4
  %swap = cmpxchg weak ptr %p, i32 %old, i32 %n syncscope("singlethread") acq_rel monotonic
  %worked = extractvalue { i32, i1 } %swap, 1
  fence seq_cst
  %next = va_arg ptr %p, double
  ret void
}

define i8 @calls(ptr %f, ...) {
  %a = tail call fastcc noundef range(i8 0, 9) i8 %f(ptr byval({ i8, i8 }) align 4 %f, i8 signext 1) nounwind #0
  %b = call cc 10 i8 @callee(i8 %a) [ "deopt"(i8 %a, ptr %f), "empty"() ]
  call void asm sideeffect inteldialect "nop ; %a", "r"(i8 %b)
  %register = call i32 @llvm.read_register.i32(metadata !{!"sp"})
  %c = musttail call i8 (ptr, ...) %f(ptr %f, ...)
  ret i8 %c
}

define i8 @control(i8 %x, ptr %to) personality ptr @personality {
entry:
  switch i8 %x, label %call [
    i8 0, label %jump
    i8 1, label %jump
  ], !note !0
jump:
  %same = phi i8 [ %x, %entry ], [ %x, %entry ]
  indirectbr ptr %to, [label %call, label %assembly]
assembly:
  callbr void asm "", "!i"() to label %call [label %never]
call:
  %result = invoke i8 @callee(i8 %x) nounwind
      to label %done unwind label %pad
pad:
  %thrown = landingpad { ptr, i32 }
      cleanup
      catch ptr null
      filter [1 x ptr] [ptr @callee]
  resume { ptr, i32 } %thrown
never:
  unreachable
done:
  ret i8 %result
}

define void @funclets() personality ptr @personality {
  %r = invoke i8 @callee(i8 0) to label %done unwind label %dispatch
dispatch:
  %switch = catchswitch within none [label %handler] unwind label %cleanup
handler:
  %caught = catchpad within %switch [ptr null, i32 64]
  %again = call i8 @callee(i8 1) [ "funclet"(token %caught) ]
  catchret from %caught to label %done
cleanup:
  %cleaning = cleanuppad within none []
  cleanupret from %cleaning unwind to caller
done:
  ret void
}

attributes #0 = { cold }

!0 = !{}
