define float @f(float %x) {
  %r = add float %x, %x
  ret float %r
}
