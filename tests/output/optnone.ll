; An `optnone` function is left as it is, whether it has the attribute itself or through a group.
define i8 @direct(i8 %x) noinline optnone {
  %same = add i8 %x, 0
  ret i8 %same
}

define i8 @through_a_group(i8 %x) #0 {
  %same = add i8 %x, 0
  ret i8 %same
}

define i8 @ordinary(i8 %x) {
  %same = add i8 %x, 0
  ret i8 %same
}

attributes #0 = { noinline optnone }
