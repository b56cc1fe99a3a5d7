; A description file is all that a target needs, and the default pipeline then infers.
; ARGS: --cost tests/output/address-spaces-described.toml

define void @copy(ptr addrspace(2) %table, i1 %c) {
  %slot = alloca i32
  %listed = load ptr, ptr addrspace(2) %table
  %either = select i1 %c, ptr %slot, ptr %listed
  store i32 1, ptr %either
  ret void
}
