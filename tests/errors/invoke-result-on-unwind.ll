declare i8 @g()

define i8 @f() personality ptr @g {
  %r = invoke i8 @g() to label %done unwind label %pad
pad:
  %e = landingpad i32 cleanup
  br label %done
done:
  ret i8 %r
}
