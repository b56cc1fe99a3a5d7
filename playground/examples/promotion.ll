; Arm has no byte registers, so a byte has to be extended before each compare.
; Computing in 32 bits is cheaper there. Switch the target to x86-64 to see it stay narrow.
target triple = "thumbv7m-none-eabi"

define i1 @fits(i8 zeroext %used, i8 zeroext %extra, i8 zeroext %room) {
  %half = lshr i8 %extra, 1
  %total = add nuw i8 %used, %half
  %fits = icmp ult i8 %total, %room
  ret i1 %fits
}
