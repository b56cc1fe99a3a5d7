//! Functions with blocks that end nearly alike.
//!
//! The arms of a switch are written from one seed, and now and then an arm makes a choice of its own.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::OBJECT_SIZE;

const OPERATIONS: [&str; 8] = ["add", "add nsw", "add nuw", "sub", "udiv", "or", "or disjoint", "lshr exact"];
const ARMS: usize = 3;

/// One in so many choices is not the common one.
const DEVIATIONS: u8 = 8;

struct Arm<'a> {
    common: Rng,
    own: &'a mut Rng,
    label: String,
    values: Vec<String>,
    code: String,
}

pub(super) fn function(seed: u64, declarations: &mut BTreeSet<String>) -> String {
    declarations.insert("declare void @see.i3(i3)\n".into());
    let mut rng = Rng::with_seed(seed);
    let (entering, [first, second]) = switch("in", &["%x", "%y"], &mut rng);
    let (back, [first_again, second_again]) = switch("back", &["%a", "%b", "%y"], &mut rng);
    let trips = |name, trip| (0..ARMS).map(|arm| format!("[ {trip}, %{name}{arm} ]")).collect::<Vec<_>>();
    let trips = [trips("in", "true"), trips("back", "false")].concat().join(", ");
    format!(
        "define i3 @f{seed}(i3 noundef %x, i3 %y) {{
         entry:
           %m0 = alloca [{OBJECT_SIZE} x i8]
           store i3 %x, ptr %m0
           {entering}
         loop:
           %a = phi i3 {first}, {first_again}
           %b = phi i3 {second}, {second_again}
           %again = phi i1 {trips}
           br i1 %again, label %body, label %done
         body:
           {back}
         done:
           %kept = load i3, ptr %m0
           call void @see.i3(i3 %kept)
           call void @see.i3(i3 %b)
           ret i3 %a
         }}\n"
    )
}

/// A switch with its arms, and the operands that those give to each of two PHIs.
fn switch(name: &str, leaves: &[&str], rng: &mut Rng) -> (String, [String; 2]) {
    let mut code = format!("switch i3 %x, label %{name}0 [ i3 1, label %{name}1 i3 0, label %{name}2 ]\n");
    let mut incoming = [Vec::new(), Vec::new()];
    let common = rng.fork();
    for index in 0..ARMS {
        let label = format!("{name}{index}");
        let values = leaves.iter().map(|&leaf| leaf.into()).collect();
        let mut arm = Arm { common: common.clone(), own: rng, code: format!("{label}:\n"), label, values };
        (0..arm.common.usize(1..6)).for_each(|_| arm.instruction());
        incoming.iter_mut().for_each(|phi| phi.push(format!("[ {}, %{name}{index} ]", arm.operand())));
        code += &(arm.code + "br label %loop\n");
    }
    (code, incoming.map(|phi| phi.join(", ")))
}

impl Arm<'_> {
    /// It always draws from the common generator, so that the arms stay in step.
    fn choose(&mut self, options: usize) -> usize {
        let common = self.common.u8(..).into();
        (if self.own.u8(..DEVIATIONS) == 0 { self.own.usize(..) } else { common }) % options
    }

    fn operand(&mut self) -> String {
        let index = self.choose(5);
        self.values.iter().rev().nth(index).cloned().unwrap_or_else(|| (index - 1).to_string())
    }

    fn instruction(&mut self) {
        let (op, left, right) = (OPERATIONS[self.choose(OPERATIONS.len())], self.operand(), self.operand());
        let name = format!("%{}.{}", self.label, self.values.len());
        let (text, has_result) = match self.choose(7) {
            0 | 1 => (format!("call void @see.i3(i3 {left})"), false),
            2 => (format!("store i3 {left}, ptr %m0"), false),
            3 => (format!("{name} = load i3, ptr %m0"), true),
            4 => (format!("{name} = freeze i3 {left}"), true),
            _ => (format!("{name} = {op} i3 {left}, {right}"), true),
        };
        self.code += &(text + "\n");
        self.values.extend(has_result.then_some(name));
    }
}
