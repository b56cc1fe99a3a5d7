@a = global ptr blockaddress(@f, %gone)

define void @f() {
  ret void
}
