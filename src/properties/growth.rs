//! The work grows in proportion to a function. It is counted in steps, and not timed.

use crate::ir::STEPS;
use crate::{CostModel, Options, Source, optimize};

const DECLARATIONS: &str = "
@table = private constant [4 x i32] [i32 1, i32 5, i32 3, i32 9]
declare void @use(i32)
declare void @llvm.assume(i1)
declare void @llvm.memcpy.p0.p0.i64(ptr, ptr, i64, i1)
";

fn repeated(count: usize, part: impl Fn(usize) -> String) -> String {
    (0..count).map(part).collect()
}

fn function(body: &str) -> String {
    format!("define void @f(ptr %p, i32 %x, i1 %c) {{\n{body}ret void\n}}{DECLARATIONS}")
}

/// The output, and the steps that it took.
fn optimize_counting(module: String, options: &Options) -> (String, usize) {
    let pool = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
    pool.install(|| (optimize(&Source::new("generated", module), options).unwrap(), STEPS.get()))
}

/// Four times the input may take a little more than four times the steps. Quadratic work would take sixteen times.
fn assert_linear(module: impl Fn(usize) -> String) {
    assert_linear_with(&Options::default(), module);
}

fn assert_linear_with(options: &Options, module: impl Fn(usize) -> String) {
    let [small, large] = [150, 600].map(|count| optimize_counting(module(count), options).1);
    assert!(small > 150 && large < 5 * small, "{small} steps grew to {large}");
}

#[test]
fn stores_and_the_loads_after_them() {
    assert_linear(|count| {
        let store = |i| format!("%a{i} = getelementptr i32, ptr %p, i64 {i}\nstore i32 %x, ptr %a{i}\n");
        let load = |i| format!("%v{i} = load i32, ptr %a{i}\nstore i32 %v{i}, ptr %a{}\n", count - 1 - i);
        function(&(repeated(count, store) + &repeated(count, load)))
    });
}

#[test]
fn copies_of_a_constant() {
    assert_linear(|count| {
        let read = |i| {
            format!(
                "call void @llvm.memcpy.p0.p0.i64(ptr %m{i}, ptr @table, i64 16, i1 false)
                 %a{i} = getelementptr i32, ptr %m{i}, i32 %x
                 %v{i} = load i32, ptr %a{i}
                 call void @use(i32 %v{i})\n"
            )
        };
        function(&(repeated(count, |i| format!("%m{i} = alloca [4 x i32]\n")) + &repeated(count, read)))
    });
}

#[test]
fn allocas_that_flow_into_one_pointer() {
    assert_linear(|count| {
        let merge = |i| {
            let next = i + 1;
            format!(
                "%m{i} = alloca i32
                 store i32 %x, ptr %m{i}
                 %c{i} = load volatile i1, ptr %p
                 %s{next} = select i1 %c{i}, ptr %m{i}, ptr %s{i}\n"
            )
        };
        let end = format!("%v = load i32, ptr %s{count}\ncall void @use(i32 %v)\n");
        function(&format!("%s0 = alloca i32\n{}{end}", repeated(count, merge)))
    });
}

/// Variables that all live through all blocks, and variables that each live through two.
#[test]
fn variables_across_many_joins() {
    let module = |count: usize, is_long_lived: bool| {
        let declare = |i| format!("%m{i} = alloca i32\n");
        let set = |i| format!("store i32 {i}, ptr %m{i}\n");
        let read = |i| format!("%v{i} = load i32, ptr %m{i}\ncall void @use(i32 %v{i})\n");
        let update = |i| {
            format!(
                "%c{i} = load volatile i1, ptr %p
                 br i1 %c{i}, label %arm{i}, label %join{i}
                 arm{i}:\nstore i32 %x, ptr %m{i}\nbr label %join{i}\njoin{i}:\n"
            )
        };
        let body = if is_long_lived {
            repeated(count, set) + &repeated(count, update) + &repeated(count, read)
        } else {
            repeated(count, |i| set(i) + &update(i) + &read(i))
        };
        function(&(repeated(count, declare) + &body))
    };
    assert_linear(|count| module(count, false));
    assert!(!optimize_counting(module(600, false), &Options::default()).0.contains("alloca"));
    let [small, large] =
        [600, 1200].map(|count| optimize_counting(module(count, true), &Options::default()).1);
    assert!(large < 5 * small / 2, "{small} steps grew to {large}");
}

#[test]
fn orders_of_one_value() {
    assert_linear(|count| {
        function(&repeated(count, |i| {
            format!(
                "%y{i} = load volatile i32, ptr %p
                 %less{i} = icmp ult i32 %x, %y{i}
                 call void @llvm.assume(i1 %less{i})
                 %d{i} = sub i32 %y{i}, %x
                 call void @use(i32 %d{i})\n"
            )
        }))
    });
}

/// Each value is below the next, and is checked against the one after that and against the first.
#[test]
fn a_long_chain_of_conditions() {
    let chain = |count| {
        let link = |i: usize| {
            let (next, back) = (i + 1, i.saturating_sub(3));
            format!(
                "%v{next} = load volatile i32, ptr %p
                 %less{i} = icmp ult i32 %v{i}, %v{next}
                 br i1 %less{i}, label %near{i}, label %done
                 near{i}:
                 %n{i} = icmp ult i32 %v{back}, %v{next}
                 br i1 %n{i}, label %far{i}, label %near.trap
                 far{i}:
                 %f{i} = icmp ult i32 %x, %v{next}
                 br i1 %f{i}, label %on{i}, label %far.trap
                 on{i}:\n"
            )
        };
        let traps =
            repeated(2, |i| format!("{}.trap:\ncall void @use(i32 {i})\nunreachable\n", ["near", "far"][i]));
        function(&format!("%v0 = load i32, ptr %p\n{}br label %done\n{traps}done:\n", repeated(count, link)))
    };
    assert_linear(chain);
    let (output, _) = optimize_counting(chain(150), &Options::default());
    assert!(!output.contains("near.trap") && output.contains("far.trap"), "{output}");
}

/// Each loop counts from where the one around it stands, and checks that it is at most the common limit.
#[test]
fn a_deep_nest_of_loops() {
    let nest = |count| {
        let head = |i: usize| {
            let (start, from) = if i == 0 {
                ("0".into(), "entry".into())
            } else {
                (format!("%i{}", i - 1), format!("body{}", i - 1))
            };
            format!(
                "head{i}:
                 %i{i} = phi i32 [ {start}, %{from} ], [ %next{i}, %latch{i} ]
                 %fits{i} = icmp ule i32 %i{i}, %x
                 br i1 %fits{i}, label %test{i}, label %trap
                 test{i}:
                 %more{i} = icmp ne i32 %i{i}, %x
                 br i1 %more{i}, label %body{i}, label %exit{i}
                 body{i}:
                 call void @use(i32 %i{i})
                 br label %head{}\n",
                i + 1
            )
        };
        let latch = |level: usize| {
            let i = count - 1 - level;
            format!(
                "br label %latch{i}\nlatch{i}:\n%next{i} = add i32 %i{i}, 1\nbr label %head{i}\nexit{i}:\n"
            )
        };
        let trap = "trap:\ncall void @use(i32 0)\nunreachable\n";
        function(&format!(
            "entry:\nbr label %head0\n{trap}{}head{count}:\n{}",
            repeated(count, head),
            repeated(count, latch)
        ))
    };
    assert_linear(nest);
    let (output, _) = optimize_counting(nest(150), &Options::default());
    assert!(!output.contains("trap"), "{output}");
}

#[test]
fn loads_from_a_struct_without_a_name() {
    assert_linear(|count| {
        let [types, values] = ["i32", "i32 7"].map(|field| vec![field; count].join(", "));
        let load = |i: usize| {
            let address = format!("getelementptr (i8, ptr @fields, i64 {})", 4 * i);
            format!("%v{i} = load i32, ptr {address}\ncall void @use(i32 %v{i})\n")
        };
        format!("@fields = constant {{ {types} }} {{ {values} }}\n{}", function(&repeated(count, load)))
    });
}

fn with_model(name: &str) -> Options {
    Options { cost: CostModel::built_in(name), ..Options::default() }
}

#[test]
fn blocks_that_end_alike() {
    assert_linear_with(&with_model("arm-size"), |count| {
        let cases = repeated(count, |i| format!("i32 {i}, label %b{i}\n"));
        let block = |i: usize| {
            format!("b{i}:\n%v{i} = mul i32 %x, {}\ncall void @use(i32 %v{i})\nbr label %join\n", i / 2 + 3)
        };
        // A switch on `%x` would make each product a constant.
        let head = format!("%s = load i32, ptr %p\nswitch i32 %s, label %join [{cases}]\n");
        function(&format!("{head}{}join:\n", repeated(count, block)))
    });
}

/// An `unsigned char` that is updated under many conditions.
fn masked_chain(count: usize) -> String {
    let step = |i| {
        let next = i + 1;
        format!(
            "%c{i} = load volatile i1, ptr %p
             %a{i} = add i32 %v{i}, 3
             %m{i} = and i32 %a{i}, 255
             %v{next} = select i1 %c{i}, i32 %m{i}, i32 %v{i}\n"
        )
    };
    let end = format!("%r = trunc i32 %v{count} to i8\nstore i8 %r, ptr %p\n");
    function(&format!("%b = load i8, ptr %p\n%v0 = zext i8 %b to i32\n{}{end}", repeated(count, step)))
}

#[test]
fn a_masked_chain_narrows() {
    assert_linear_with(&with_model("x86-64"), masked_chain);
    let (output, _) = optimize_counting(masked_chain(600), &with_model("x86-64"));
    assert!(!output.contains(" and "), "{output}");
}

#[test]
fn shuffles_of_shuffles() {
    assert_linear(|count| {
        let shuffle = |i: usize| {
            let mask = Vec::from_iter((0..8).map(|lane| format!("i32 {}", (3 * lane + i) % 16))).join(", ");
            format!(
                "%w{i} = load volatile <8 x i16>, ptr %p
                 %v{} = shufflevector <8 x i16> %v{i}, <8 x i16> %w{i}, <8 x i32> <{mask}>\n",
                i + 1
            )
        };
        let end = format!("store <8 x i16> %v{count}, ptr %p\n");
        function(&format!("%v0 = load <8 x i16>, ptr %p\n{}{end}", repeated(count, shuffle)))
    });
}

#[test]
fn insertions_into_one_vector() {
    assert_linear(|count| {
        let insert = |i: usize| {
            format!(
                "%e{i} = extractelement <64 x i8> %v0, i32 {}
                 %v{} = insertelement <64 x i8> %v{i}, i8 %e{i}, i32 {}\n",
                (7 * i + i / 64) % 64,
                i + 1,
                i % 64
            )
        };
        let end = format!("store <64 x i8> %v{count}, ptr %p\n");
        function(&format!("%v0 = load <64 x i8>, ptr %p\n{}{end}", repeated(count, insert)))
    });
}

#[test]
fn rules_that_cannot_match_cost_nothing() {
    let [few, many] = [100, 10_000].map(|count| {
        let rule = |i| format!("rule twice-{i}: (add (add x:32 {}) 3) => (add x {})\n", i + 2, i + 5);
        let mut rules = crate::RuleSet::empty();
        rules.add_unproved(Source::new("many.rules", repeated(count, rule))).unwrap();
        let step = |i| format!("%v{} = add i32 %v{i}, 3\ncall void @use(i32 %v{i})\n", i + 1);
        let module = function(&format!("%v0 = load i32, ptr %p\n{}", repeated(100, step)));
        optimize_counting(module, &Options { rules, ..Options::default() }).1
    });
    assert!(few > 100 && many == few, "{few} steps grew to {many}");
}
