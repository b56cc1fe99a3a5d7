//! Loops over narrow integers, with tests that a tempting but wrong invariant would decide.
//!
//! The counters wrap within a few turns. Any block may jump to any other, so many cycles have two entries. A step may
//! be poison in a turn that does not take it, or in a variable that no branch looks at.

use std::collections::BTreeSet;

use fastrand::Rng;

use super::writer::Writer;
use crate::ir::Predicate;

const VARIABLES: usize = 3;
const STEPS: [&str; 24] = [
    "add 1",
    "add 1",
    "add 1",
    "add 1",
    "add -1",
    "add -1",
    "add nuw 1",
    "add nuw 1",
    "add nsw 1",
    "add nsw 1",
    "add nsw -1",
    "sub nuw 1",
    "add 2",
    "add nuw 2",
    "add nsw 2",
    "add 3",
    "add %b",
    "sub %a",
    "lshr 1",
    "ashr 1",
    "shl 1",
    "and %b",
    "or %a",
    "udiv 3",
];
const OPERATIONS: [&str; 20] = [
    "add",
    "add",
    "add nuw",
    "add nsw",
    "sub",
    "sub nuw",
    "sub nsw",
    "mul",
    "mul nuw",
    "mul nsw",
    "shl",
    "shl nuw",
    "shl nsw",
    "lshr",
    "ashr",
    "and",
    "or",
    "or disjoint",
    "xor",
    "lshr exact",
];
const INTRINSICS: [&str; 7] = ["umin", "umax", "smin", "smax", "usub.sat", "uadd.sat", "scmp"];

type State = [String; VARIABLES];

struct Loops {
    width: u32,
    /// The latest value of each variable.
    state: State,
}

pub(super) fn function(seed: u64, declarations: &mut BTreeSet<String>) -> String {
    let mut rng = Rng::with_seed(seed);
    let (width, count) = (rng.u32(3..=4), rng.usize(2..=5));
    // Only an `undef` of three bits is tried in full.
    let promise = if width == 3 && rng.u8(..3) == 0 { "" } else { "noundef " };
    let mut writer = Writer::new(rng, declarations, Loops { width, state: State::default() });
    writer.declarations.insert("declare void @stop()\n".into());
    let blocks: Vec<_> = (0..=count).map(|index| writer.block(index, count)).collect();
    let mut text = format!("define void @f{seed}(i{width} {promise}%a, i{width} {promise}%b) {{\n");
    for (index, (code, ..)) in blocks.iter().enumerate() {
        text += &format!("b{index}:\n");
        for variable in (0..VARIABLES).filter(|_| index > 0) {
            let sources = blocks.iter().enumerate().filter(|(_, (_, targets, _))| targets.contains(&index));
            let incoming = sources.map(|(from, (.., state))| format!("[ {}, %b{from} ]", state[variable]));
            text += &format!(
                "  %x{variable}.{index} = phi i{width} {}\n",
                incoming.collect::<Vec<_>>().join(", ")
            );
        }
        text += code;
    }
    text + "exit:\n  ret void\ntrap:\n  call void @stop()\n  unreachable\n}\n"
}

impl Writer<'_, Loops> {
    fn call(&mut self, result: &str, name: &str, [left, right]: [String; 2]) -> String {
        let width = self.own.width;
        self.declarations.insert(format!("declare {result} @llvm.{name}.i{width}(i{width}, i{width})\n"));
        self.emit(&format!("call {result} @llvm.{name}.i{width}(i{width} {left}, i{width} {right})"))
    }

    fn see(&mut self, value: &str, width: u32) {
        self.declarations.insert(format!("declare void @see.i{width}(i{width})\n"));
        self.code += &format!("  call void @see.i{width}(i{width} {value})\n");
    }

    fn constant(&mut self) -> String {
        let least = -1 << (self.own.width - 1);
        self.pick(&[0, 0, 1, 1, -1, 2, 3, least, !least]).to_string()
    }

    fn variable(&mut self) -> String {
        let index = self.pick(&[0, 0, 0, 1, 1, 2]);
        self.own.state[index].clone()
    }

    fn leaf(&mut self) -> String {
        match self.rng.u8(..8) {
            0 | 1 => self.constant(),
            2 | 3 => self.variable(),
            _ => self.pick(&["%a", "%b", "%b"]).into(),
        }
    }

    /// `value`, or now and then an operation on it.
    fn disguised(&mut self, value: String) -> String {
        let width = self.own.width;
        let other = if self.rng.bool() { self.constant() } else { self.leaf() };
        match self.rng.u8(..16) {
            0..=2 => {
                let op = self.pick(&OPERATIONS);
                self.emit(&format!("{op} i{width} {value}, {other}"))
            }
            3 => self.intrinsic([value, other]),
            4 => {
                let (op, divisor) = (self.pick(&["udiv", "sdiv", "urem", "srem"]), self.pick(&[2, 3]));
                self.emit(&format!("{op} i{width} {value}, {divisor}"))
            }
            _ => value,
        }
    }

    fn intrinsic(&mut self, operands: [String; 2]) -> String {
        let (name, ty) = (self.pick(&INTRINSICS), format!("i{}", self.own.width));
        self.call(&ty, &if name == "scmp" { format!("scmp.{ty}") } else { name.into() }, operands)
    }

    fn compare(&mut self, left: String, right: String) -> String {
        let (mut operands, mut width) = ([left, right], self.own.width);
        if self.rng.u8(..8) == 0 {
            let cast = self.pick(&["zext", "sext", "zext nneg"]);
            operands = operands.map(|value| self.emit(&format!("{cast} i{width} {value} to i6")));
            width = 6;
        }
        let (flag, predicate) =
            (if self.rng.u8(..16) == 0 { "samesign " } else { "" }, self.pick(Predicate::ALL));
        self.emit(&format!("icmp {flag}{} i{width} {}, {}", predicate.name(), operands[0], operands[1]))
    }

    fn test(&mut self) -> String {
        let (left, right) = (self.variable(), self.leaf());
        if self.rng.u8(..6) == 0 {
            let name =
                format!("{}.with.overflow", self.pick(&["uadd", "sadd", "usub", "ssub", "umul", "smul"]));
            let (ty, right) =
                (format!("{{ i{}, i1 }}", self.own.width), if self.rng.bool() { "1".into() } else { right });
            let pair = self.call(&ty, &name, [left, right]);
            return self.emit(&format!("extractvalue {ty} {pair}, 1"));
        }
        let (left, right) = (self.disguised(left), self.disguised(right));
        self.compare(left, right)
    }

    fn step(&mut self, index: usize) {
        let (width, old) = (self.own.width, self.own.state[index].clone());
        let (op, amount) = self.pick(&STEPS).rsplit_once(' ').expect("a step has an operand");
        let new = self.emit(&format!("{op} i{width} {old}, {amount}"));
        self.own.state[index] = match self.rng.u8(..12) {
            0 | 1 => {
                let test = self.test();
                self.emit(&format!("select i1 {test}, i{width} {new}, i{width} {old}"))
            }
            2 => self.leaf(),
            3 => self.disguised(new),
            _ => new,
        };
    }

    /// The code of a block after its PHIs, the blocks that it jumps to, and the variables at its end.
    fn block(&mut self, index: usize, last: usize) -> (String, Vec<usize>, State) {
        if index == 0 {
            self.own.state =
                [(); VARIABLES].map(|()| self.pick(&["0", "0", "0", "1", "%a", "%a", "%b"]).into());
        } else {
            self.own.state = std::array::from_fn(|variable| format!("%x{variable}.{index}"));
            for _ in 0..3 {
                let test = self.test();
                self.see(&test, 1);
            }
            // Rules with guards decide these.
            let operands = [self.variable(), self.leaf()];
            let result = self.intrinsic(operands);
            self.see(&result, self.own.width);
            for variable in 0..VARIABLES {
                if self.rng.usize(..=last) < 2 {
                    self.step(variable);
                }
            }
        }
        let onward = if index == last { 1 } else { index + 1 };
        let jump = Some(self.rng.usize(1..=last)).filter(|&to| to != onward && self.rng.u8(..5) < 2);
        let mut labels =
            [format!("b{onward}"), jump.map_or(self.pick(&["exit", "trap"]).into(), |to| format!("b{to}"))];
        self.rng.shuffle(&mut labels);
        let test = match self.rng.u8(..8) {
            0 => self.test(),
            1 => {
                let (first, second) = (self.test(), self.test());
                self.emit(&format!("select i1 {first}, i1 {second}, i1 false"))
            }
            _ => {
                let (left, right) = (if index == 0 { "%a".into() } else { self.variable() }, self.leaf());
                self.compare(left, right)
            }
        };
        self.code += &format!("  br i1 {test}, label %{}, label %{}\n", labels[0], labels[1]);
        (std::mem::take(&mut self.code), [onward].into_iter().chain(jump).collect(), self.own.state.clone())
    }
}
