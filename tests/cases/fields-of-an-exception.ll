; The fields of an exception pass through a chain of PHIs, and are put together again for the `resume`.
; ARGS: --cost size --rounds 1

; CHECK-LABEL: define void @three_clean_ups(
; CHECK-NOT: {{extractvalue|insertvalue}}
; CHECK: resume
define void @three_clean_ups() personality ptr @personality {
  invoke void @effect() to label %second unwind label %pad1
second:
  invoke void @effect() to label %third unwind label %pad2
third:
  invoke void @effect() to label %done unwind label %pad3
done:
  ret void
pad1:
  %e1 = landingpad { ptr, i32 } cleanup
  %p1 = extractvalue { ptr, i32 } %e1, 0
  %s1 = extractvalue { ptr, i32 } %e1, 1
  br label %outer
pad2:
  %e2 = landingpad { ptr, i32 } cleanup
  %p2 = extractvalue { ptr, i32 } %e2, 0
  %s2 = extractvalue { ptr, i32 } %e2, 1
  br label %inner
pad3:
  %e3 = landingpad { ptr, i32 } cleanup
  %p3 = extractvalue { ptr, i32 } %e3, 0
  %s3 = extractvalue { ptr, i32 } %e3, 1
  br label %inner
inner:
  %p23 = phi ptr [ %p2, %pad2 ], [ %p3, %pad3 ]
  %s23 = phi i32 [ %s2, %pad2 ], [ %s3, %pad3 ]
  call void @effect()
  br label %outer
outer:
  %p = phi ptr [ %p1, %pad1 ], [ %p23, %inner ]
  %s = phi i32 [ %s1, %pad1 ], [ %s23, %inner ]
  %half = insertvalue { ptr, i32 } poison, ptr %p, 0
  %whole = insertvalue { ptr, i32 } %half, i32 %s, 1
  resume { ptr, i32 } %whole
}

declare void @effect()
declare i32 @personality(...)
