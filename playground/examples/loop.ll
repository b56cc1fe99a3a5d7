; The tally never passes the counter, which stays below %length. So the bounds check cannot fail.
target triple = "x86_64-unknown-linux-gnu"

define i64 @keep_nonzero(ptr %bytes, i64 noundef %length) {
entry:
  br label %head

head:
  %read = phi i64 [ 0, %entry ], [ %read.next, %keep ]
  %kept = phi i64 [ 0, %entry ], [ %kept.next, %keep ]
  %goes.on = icmp ult i64 %read, %length
  br i1 %goes.on, label %check, label %done

check:
  %from = getelementptr inbounds i8, ptr %bytes, i64 %read
  %byte = load i8, ptr %from, align 1, !noundef !{}
  %in.bounds = icmp ult i64 %kept, %length
  br i1 %in.bounds, label %keep, label %panic

keep:
  %to = getelementptr inbounds i8, ptr %bytes, i64 %kept
  store i8 %byte, ptr %to, align 1
  %is.kept = icmp ne i8 %byte, 0
  %step = zext i1 %is.kept to i64
  %kept.next = add i64 %kept, %step
  %read.next = add i64 %read, 1
  br label %head

panic:
  call void @llvm.trap()
  unreachable

done:
  ret i64 %kept
}
