; Only your rule is in force. It fires in the first function, and the view "Rules" says why not in the second.
define i32 @low_bits(i32 %x) {
  %high = and i32 %x, -16
  %low = sub i32 %x, %high
  ret i32 %low
}

define i32 @other_value(i32 %x, i32 %y) {
  %high = and i32 %y, -16
  %low = sub i32 %x, %high
  ret i32 %low
}
