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
