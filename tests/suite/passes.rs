//! What the passes make of programs that come from clang.

use crate::support::{each_file, execute, llvm, opt, optimize, run};

#[test]
fn state_machines_lose_their_switch_and_print_the_same() {
    let ways: [&[&str]; 2] = [&[], &["--passes", "unfold-selects,thread-switches"]];
    each_file("state-machines", |file| {
        let wanted = execute(&file.text);
        assert!(optimize(&file.text, &["--cost", "size"]).contains(" switch "));
        for arguments in ways {
            let output = optimize(&file.text, arguments);
            assert!(!output.contains(" switch "), "with {arguments:?}");
            assert_eq!(execute(&output), wanted, "with {arguments:?}");
        }
    });
}

#[test]
fn an_opencl_kernel_has_no_flat_access_left() {
    let flags = "tests/kernels/smooth.cl -cl-std=CL2.0 --target=amdgcn-amd-amdhsa -mcpu=gfx900 -nogpulib \
        -O2 -Xclang -disable-llvm-passes -S -emit-llvm -o -";
    let unoptimized = run(llvm("clang").args(flags.split(' ')), "").success();
    let input = opt(&unoptimized, "cgscc(inline),function(sroa),globaldce");
    // From -O1 on, llc infers address spaces itself.
    let assembly = |ir: &str| run(llvm("llc").arg("-O0"), ir).success();
    let (before, after) = (assembly(&input), assembly(&optimize(&input, &[""; 0])));
    for flat in ["flat_load", "flat_store"] {
        assert!(before.contains(flat) && !after.contains(flat), "{after}");
    }
    for specific in ["global_load", "global_store", "ds_read", "ds_write"] {
        assert!(!before.contains(specific) && after.contains(specific), "{specific} in\n{after}");
    }
}

/// Each of the 40 edges into the latch branches off one chain of loads, which a look back passes only once.
#[test]
fn a_load_is_reused_around_a_loop_with_many_ways_round() {
    let test = |n: u32| {
        format!(
            "t{n}:\n  %a{n} = getelementptr i8, ptr %q, i64 {n}\n  %v{n} = load i8, ptr %a{n}\n  \
            %c{n} = icmp eq i8 %v{n}, 9\n  br i1 %c{n}, label %latch, label %t{}\n",
            n + 1
        )
    };
    let loads = |write: &str| {
        let ir = format!(
            "define ptr @f(ptr %p) {{\nentry:\n  %first = load ptr, ptr %p\n  br label %loop\n\
            loop:\n  %i = phi i64 [ 0, %entry ], [ %next, %latch ]\n  %base = load ptr, ptr %p\n  \
            %q = getelementptr i8, ptr %base, i64 %i\n  br label %t0\n{}\
            t40:\n{write}  br i1 %c0, label %end, label %last\nlast:\n  %more = icmp ult i8 %v1, %v2\n  \
            br i1 %more, label %latch, label %end\n\
            latch:\n  %next = add i64 %i, 1\n  br label %loop\nend:\n  ret ptr %first\n}}\n",
            (0..40).map(test).collect::<String>()
        );
        optimize(&ir, &["--cost", "size"]).matches("load ptr").count()
    };
    assert_eq!([loads(""), loads("  store i8 0, ptr %q\n")], [1, 2]);
}

/// Each pair of PHIs is equal only once the pair before it is, and its steps are too long to compare both at once. So
/// the pairs have to be taken in the order of the text, and not in one that the addresses of their constants decide.
#[test]
fn equal_phis_are_merged_in_the_order_of_the_text() {
    let (mut phis, mut steps) = (String::new(), String::new());
    for (pair, name) in (0..16).flat_map(|pair| [(pair, "a"), (pair, "b")]) {
        let earlier = if pair == 0 { "x".into() } else { format!("{name}{}", pair - 1) };
        let own = format!("%{name}{pair}");
        phis += &format!("{own} = phi i32 [ {}, %entry ], [ {own}.40, %loop ]\n", 100 + pair);
        steps += &format!("call void @use(i32 {own})\n{own}.0 = mul i32 {own}, %{earlier}\n");
        for step in 0..40 {
            steps += &format!("{own}.{} = xor i32 {own}.{step}, %x\n", step + 1);
        }
    }
    let module = format!(
        "declare void @use(i32)\ndefine void @f(i32 %x) {{\nentry: br label %loop\nloop:\n{phis}{steps}br label %loop\n}}"
    );
    assert_eq!(optimize(&module, &["--passes", "simplify-phis"]).matches(" phi ").count(), 16);
}

#[test]
fn a_hint_of_another_type_than_its_value_stays() {
    let module = "declare i64 @llvm.expect.i64(i64, i32)
        define i1 @f(i64 %x) {
          %hint = call i64 @llvm.expect.i64(i64 %x, i32 0)
          %test = icmp ne i64 %hint, 0
          br i1 %test, label %yes, label %no
        yes: ret i1 true
        no: ret i1 false
        }";
    assert!(optimize(module, &["--cost", "size"]).contains("call i64 @llvm.expect"));
}
