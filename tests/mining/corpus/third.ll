; Two folds: the shifts alone are a mask, and with the `and` they are no more than that.
define i32 @masked(i32 %x) {
  %up = shl i32 %x, 4
  %down = lshr i32 %up, 4
  %r = and i32 %down, 1234
  ret i32 %r
}

; No fold: `and` would be poison where %b is, even if %a is false.
define i1 @logical_and(i1 %a, i1 %b, i1 %c) {
  %r = select i1 %a, i1 %b, i1 false
  ret i1 %r
}

; The same instruction twice, one that is dead, and one that cannot be reached.
define i8 @repeated(i8 %x, i8 %y) {
  %first = add nuw i8 %x, %y
  %second = add nuw i8 %x, %y
  %dead = add i8 %y, %x
  %r = udiv i8 %first, %second
  ret i8 %r
nowhere:
  %unreached = add i8 %unreached, 1
  br label %nowhere
}
