; A flat pointer that can only point into shared memory is used as a pointer to that.
target triple = "amdgcn-amd-amdhsa"

define float @tile_entry(ptr addrspace(3) %tile, i32 %index) {
  %flat = addrspacecast ptr addrspace(3) %tile to ptr
  %place = getelementptr inbounds float, ptr %flat, i32 %index
  %entry = load float, ptr %place, align 4
  ret float %entry
}
