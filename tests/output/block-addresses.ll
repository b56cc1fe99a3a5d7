; A `blockaddress` follows its block to the block's new number, wherever it stands. A string does not.
@table = constant [2 x ptr] [ptr blockaddress(@f, %4), ptr blockaddress(@f, %named)]
@text = constant [20 x i8] c"blockaddress(@f, %4)"

define ptr @f(ptr %0, i8 %1) {
  %3 = add i8 %1, 1
  indirectbr ptr %0, [label %4, label %named]
4:
  ret ptr blockaddress(@f, %4)
named:
  ret ptr null
}
