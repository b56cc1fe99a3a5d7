; Counts words. Each select of the next state becomes a branch, and each path then jumps straight to its case.
target triple = "x86_64-unknown-linux-gnu"

define i32 @words(ptr %text) {
entry:
  br label %loop

loop:
  %state = phi i32 [ 0, %entry ], [ %after.gap, %gap ], [ %after.word, %word ]
  %at = phi ptr [ %text, %entry ], [ %next, %gap ], [ %next, %word ]
  %count = phi i32 [ 0, %entry ], [ %count, %gap ], [ %more, %word ]
  %byte = load i8, ptr %at, align 1
  %next = getelementptr inbounds i8, ptr %at, i64 1
  %is.letter = icmp ugt i8 %byte, 32
  switch i32 %state, label %done [
    i32 0, label %gap
    i32 1, label %word
  ]

gap:
  %is.end = icmp eq i8 %byte, 0
  %other = select i1 %is.end, i32 2, i32 0
  %after.gap = select i1 %is.letter, i32 1, i32 %other
  br label %loop

word:
  %has.ended = xor i1 %is.letter, true
  %step = zext i1 %has.ended to i32
  %more = add i32 %count, %step
  %is.last = icmp eq i8 %byte, 0
  %else = select i1 %is.last, i32 2, i32 0
  %after.word = select i1 %is.letter, i32 1, i32 %else
  br label %loop

done:
  ret i32 %count
}
