; WITH: known-bits
@t = constant [32 x i8] c"\00\01\02\00\03\07\07\07\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01\01"
@u = constant [32 x i8] c"\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05\05"
@z = constant [32 x i8] c"\04\00\01\09\02\09\09\09\03\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09\09"

define i16 @at_a_constant() {
  %r = load i16, ptr getelementptr (i8, ptr @t, i64 {{0|3|14}}), align 1
  ret i16 %r
}

define i8 @shared_by_entries(i4 noundef %i) {
  %g = getelementptr {{|inbounds}} {{i8|i16}}, ptr {{@t|@u}}, i4 %i
  %v = load i8, ptr %g
  %r = and i8 %v, {{8|3}}
  ret i8 %r
}

define i1 @tested(i3 noundef %x) {
  %i = {{zext|sext}} i3 %x to i64
  %g = getelementptr {{|inbounds}} {{i8|i16}}, ptr @t, i64 %i
  %v = load i8, ptr %g
  %r = icmp {{eq|ugt|ne}} i8 %v, {{0|2|7}}
  ret i1 %r
}

define i8 @trailing_zeros(i4 noundef %x) {
  %n = sub i4 0, %x
  %l = and i4 %x, %n
  %i = zext i4 %l to i64
  %g = getelementptr inbounds i8, ptr {{@z|@t}}, i64 %i
  %r = load i8, ptr %g
  ret i8 %r
}
