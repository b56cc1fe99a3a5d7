//! Random functions, as text.

mod branches;
mod floats;
mod integers;
mod joins;
mod lanes;
mod loops;
mod memory;
mod pointers;
mod tails;
mod writer;

use std::collections::BTreeSet;
use std::ops::Range;

use fastrand::Rng;

use crate::ir::{Bits, Flags, Float, FloatClasses, FloatKind, Lanes, Type, mangled};
pub use floats::interesting_float;
pub use memory::OBJECT_SIZE;

const WIDTHS: [u32; 14] = [1, 2, 3, 4, 7, 8, 8, 16, 16, 32, 32, 33, 64, 128];

#[derive(Clone, Copy, PartialEq)]
pub enum Shape {
    /// A few blocks of arithmetic.
    Arithmetic,
    /// The same with floats.
    Floats,
    /// The same with vectors of several lengths, and operations that move values between lanes.
    Lanes { big_endian: bool },
    /// Many blocks around switches, whose PHIs mostly take constants and selects of them.
    StateMachine,
    /// A branch on two narrow values, operations on them in its arms, and a test of the PHI at which those meet.
    Branches,
    /// Counters that wrap, in cycles that may have several entries, with many tests of them.
    Loops,
    /// A few blocks of loads, stores, copies and calls, with some arithmetic between them.
    Memory { big_endian: bool },
    /// Many accesses to a few places, in blocks with arbitrary edges between them.
    Joins,
    /// A few blocks that compute, compare and cast addresses.
    Pointers,
    /// Blocks that end nearly alike, and jump into a loop or back to its start.
    Tails,
}

/// A value at which operations change their behaviour, more often than not.
pub fn interesting(rng: &mut Rng, width: u32) -> Bits {
    let power = Bits::new(width, 1).shift_left(rng.u32(..width));
    match rng.u8(..12) {
        0..=2 => Bits::new(width, rng.u128(..4)),
        3 => Bits::from_signed(width, rng.i128(-3..0)),
        4 => Bits::new(width, rng.u128(..=u128::from(width))),
        5 => power,
        6 => power + Bits::all_ones(width),
        7 => Bits::zero(width) - power,
        8 => Bits::signed_min(width) + Bits::from_signed(width, rng.i128(-1..=1)),
        9 => Bits::new(width, (u128::from(width) - 1) << rng.u32(..2)),
        _ => Bits::new(width, rng.u128(..)),
    }
}

/// A module with one function for each seed, which is in its name.
pub fn module(seeds: Range<u64>, shape: Shape) -> String {
    let mut declarations = BTreeSet::new();
    let functions: String = seeds.map(|seed| function(seed, shape, &mut declarations)).collect();
    let text = functions + &declarations.into_iter().collect::<String>();
    match shape {
        Shape::Memory { big_endian } => {
            let order = if big_endian { 'E' } else { 'e' };
            format!("target datalayout = \"{order}-n8:16:32:64\"\n{text}{}", memory::DECLARATIONS)
        }
        Shape::Lanes { big_endian } => {
            format!("target datalayout = \"{}-n8:16:32:64\"\n{text}", if big_endian { 'E' } else { 'e' })
        }
        Shape::Pointers | Shape::Joins => {
            format!("target datalayout = \"e-n8:16:32:64\"\n{text}{}", memory::DECLARATIONS)
        }
        _ => text,
    }
}

fn function(seed: u64, shape: Shape, declarations: &mut BTreeSet<String>) -> String {
    match shape {
        Shape::Branches => return branches::function(seed, declarations),
        Shape::Joins => return joins::function(seed, declarations),
        Shape::Loops => return loops::function(seed, declarations),
        Shape::Tails => return tails::function(seed, declarations),
        _ => {}
    }
    let mut rng = Rng::with_seed(seed);
    let lanes = (matches!(shape, Shape::Arithmetic | Shape::Floats) && rng.u8(..6) == 0)
        .then_some(Lanes { count: 2, scalable: false });
    let mut widths: Vec<_> = (0..rng.usize(1..4)).map(|_| WIDTHS[rng.usize(..WIDTHS.len())]).collect();
    if shape == Shape::StateMachine {
        widths[0] = widths[0].max(3);
    } else if matches!(shape, Shape::Memory { .. } | Shape::Pointers) {
        widths = vec![8, 16, 32, if rng.u8(..16) == 0 { 33 } else { 64 }];
    }
    let mut types: Vec<_> = widths.into_iter().map(|width| Type::int(width).with_lanes(lanes)).collect();
    if shape == Shape::Floats {
        let [usual, other] =
            [(); 2].map(|()| Type::float(FloatKind::MODELLED[rng.usize(..4)]).with_lanes(lanes));
        let bits = usual.with_width(usual.lane_width().expect("the kind is modelled"));
        types = vec![types[0], bits, bits.with_width(1), usual, usual, usual, usual, other];
    } else if matches!(shape, Shape::Lanes { .. }) {
        types = lanes::types(&mut rng);
    }
    let generator = Generator {
        rng,
        shape,
        types,
        visible: Vec::new(),
        constants: Vec::new(),
        floats: Vec::new(),
        definitions: Vec::new(),
        code: String::new(),
        declarations,
        names: 0,
        marked: Vec::new(),
        pending: Vec::new(),
    };
    generator.function(seed)
}

#[derive(Default)]
struct Block {
    successors: Vec<usize>,
    phis: Vec<(String, Type)>,
    /// The values that can be used at its end.
    visible: Vec<(String, Type)>,
    code: String,
    terminator: String,
}

struct Generator<'a> {
    rng: Rng,
    shape: Shape,
    /// The types that the function computes in, that of its state first.
    types: Vec<Type>,
    visible: Vec<(String, Type)>,
    /// Rules often ask for the same constant twice.
    constants: Vec<i128>,
    floats: Vec<Float>,
    /// The text that defines each value but the PHIs and arguments.
    definitions: Vec<(Type, String)>,
    code: String,
    declarations: &'a mut BTreeSet<String>,
    names: usize,
    /// The allocas whose lifetime has been started.
    marked: Vec<String>,
    /// What the current block has read from memory, and shows at its end.
    pending: Vec<(Type, String)>,
}

impl Generator<'_> {
    fn one_in(&mut self, count: u32) -> bool {
        self.rng.u32(..count) == 0
    }

    fn pick<T: Clone>(&mut self, options: &[T]) -> T {
        options[self.rng.usize(..options.len())].clone()
    }

    fn has_memory(&self) -> bool {
        matches!(self.shape, Shape::Memory { .. } | Shape::Pointers)
    }

    /// A visible value that is no pointer.
    fn any_value(&mut self) -> (String, Type) {
        let values = self.visible.iter().filter(|(_, ty)| ty.address_space().is_none());
        self.pick(&values.cloned().collect::<Vec<_>>())
    }

    fn see(&mut self, value: &str, ty: Type) {
        self.declarations.insert(format!("declare void @see.{}({})\n", mangled(ty), ty));
        self.code += &format!("  call void @see.{}({} {value})\n", mangled(ty), ty);
    }

    fn any_type(&mut self) -> Type {
        let ty = self.pick(&self.types.clone());
        if self.one_in(8) { ty.with_width(1) } else { ty }
    }

    fn define(&mut self, ty: Type) -> String {
        self.names += 1;
        self.visible.push((format!("%v{}", self.names), ty));
        format!("%v{}", self.names)
    }

    fn emit(&mut self, ty: Type, text: &str) -> String {
        let name = self.define(ty);
        self.code += &format!("  {name} = {text}\n");
        self.definitions.push((ty, text.into()));
        name
    }

    fn function(mut self, seed: u64) -> String {
        let parameter = |_| {
            let ty = self.any_type();
            format!("{} {}{}", ty, self.promises(ty, 2), self.define(ty))
        };
        let mut parameters: Vec<_> = (0..3).map(parameter).collect();
        if self.has_memory() {
            parameters.extend(self.pointer_parameters());
            self.allocas();
        }
        let result = self.any_type();
        let mut blocks = self.control_flow();
        for (index, dominator) in immediate_dominators(&blocks).into_iter().enumerate() {
            if let Some(dominator) = dominator {
                self.visible = blocks[dominator].visible.clone();
            }
            self.fill(&mut blocks, index, result);
        }
        let phis: Vec<_> = (0..blocks.len()).map(|index| self.phis(&mut blocks, index)).collect();
        let mut text = format!("define {} @f{seed}({}) {{\n", result, parameters.join(", "));
        for (index, (block, phis)) in blocks.iter().zip(phis).enumerate() {
            text += &format!("b{index}:\n{phis}{}  {}\n", block.code, block.terminator);
        }
        text + "}\n"
    }

    /// Each block has an edge from an earlier one, so it follows its dominators.
    fn control_flow(&mut self) -> Vec<Block> {
        let is_machine = self.shape == Shape::StateMachine;
        let count = if is_machine { self.rng.usize(4..11) } else { self.pick(&[1, 1, 1, 3, 4, 5]) };
        let mut blocks: Vec<_> = (0..count).map(|_| Block::default()).collect();
        for index in 1..count {
            let parent = if is_machine && index > 2 && self.rng.bool() {
                2
            } else {
                index - self.rng.usize(1..=index.min(2))
            };
            blocks[parent].successors.push(index);
        }
        for (index, block) in blocks.iter_mut().enumerate().take(count - 1) {
            while block.successors.is_empty() || (block.successors.len() < 8 && self.one_in(3)) {
                let goes_back = index > 0 && self.one_in(if is_machine { 2 } else { 4 });
                let end = if is_machine && !self.one_in(4) { index.min(2) } else { index };
                block.successors.push(if goes_back {
                    self.rng.usize(1..=end)
                } else {
                    self.rng.usize(index + 1..count)
                });
            }
            self.rng.shuffle(&mut block.successors);
        }
        blocks
    }

    fn fill(&mut self, blocks: &mut [Block], index: usize, result: Type) {
        let is_machine = self.shape == Shape::StateMachine;
        let is_join =
            blocks.iter().flat_map(|block| &block.successors).filter(|&&to| to == index).count() > 1;
        let block = &mut blocks[index];
        for count in 0..if is_join { self.rng.usize(1..4) } else { usize::from(index > 0 && self.one_in(8)) }
        {
            let ty = if is_machine && count < 2 { self.types[0] } else { self.any_type() };
            let ty = if self.has_memory() && self.one_in(3) { Type::pointer(0) } else { ty };
            block.phis.push((self.define(ty), ty));
        }
        let phis: Vec<_> = block.phis.iter().map(|(name, _)| name.clone()).collect();
        // A cycle without a call may spin, but only there can a load be reused around it.
        if block.successors.iter().any(|&to| to <= index) && !(self.has_memory() && self.rng.bool()) {
            let ty = self.any_type();
            self.input(ty);
        }
        for _ in 0..self.rng.usize(..if is_machine || self.shape == Shape::Pointers { 3 } else { 9 }) {
            if self.shape == Shape::Pointers {
                self.address_operation();
                continue;
            }
            let ty = self.any_type();
            if !self.has_memory() || self.one_in(3) {
                self.operation(ty);
            }
            for _ in 0..if self.has_memory() { 2 } else { 0 } {
                self.memory_operation();
            }
        }
        self.show_results();
        if is_machine || self.one_in(3) {
            let (name, ty) = self.any_value();
            self.see(&name, ty);
        }
        block.terminator = self.terminator(&block.successors, &phis, result);
        block.visible = self.visible.clone();
        block.code = std::mem::take(&mut self.code);
    }

    fn terminator(&mut self, successors: &[usize], phis: &[String], result: Type) -> String {
        match *successors {
            [] => format!("ret {} {}", result, self.operation(result)),
            [to] => format!("br label %b{to}"),
            [yes, no] if !self.one_in(3) => {
                format!("br i1 {}, label %b{yes}, label %b{no}", self.condition())
            }
            [default, ref cases @ ..] => {
                let ty = Type::int(self.types[0].int_width().unwrap_or(1).max(3));
                let state = match phis.first() {
                    Some(phi) if self.shape == Shape::StateMachine && !self.one_in(4) => phi.clone(),
                    _ if self.shape == Shape::StateMachine => self.state(2),
                    _ => self.variable(ty),
                };
                let cases =
                    cases.iter().enumerate().map(|(label, to)| format!(" {} {label}, label %b{to}", ty));
                let all = cases.collect::<String>();
                format!("switch {} {state}, label %b{default} [{all} ]", ty)
            }
        }
    }

    /// The PHIs of a block. What their operands need is added to the predecessors.
    fn phis(&mut self, blocks: &mut [Block], index: usize) -> String {
        let mut text = String::new();
        for (name, ty) in blocks[index].phis.clone() {
            let mut incoming = Vec::new();
            let is_of_loads = self.has_memory() && ty.int_width().is_some() && self.one_in(3);
            for (from, block) in
                blocks.iter_mut().enumerate().filter(|(_, block)| block.successors.contains(&index))
            {
                self.visible = block.visible.clone();
                let is_state = self.shape == Shape::StateMachine && ty == self.types[0];
                let value = if is_state {
                    self.state(2)
                } else if is_of_loads {
                    self.last_load(ty)
                } else {
                    self.operand(ty)
                };
                block.code += &std::mem::take(&mut self.code);
                let edges = block.successors.iter().filter(|&&to| to == index);
                incoming.extend(edges.map(|_| format!("[ {value}, %b{from} ]")));
            }
            text += &format!("  {name} = phi {} {}\n", ty, incoming.join(", "));
        }
        text
    }

    /// A next state: a constant, an earlier value, a choice between states, or one in disguise.
    fn state(&mut self, depth: u32) -> String {
        let ty = self.types[0];
        match self.rng.u8(..if depth == 0 { 6 } else { 11 }) {
            0..=3 => self.rng.u8(..4).to_string(),
            4 | 5 => self.variable(ty),
            6..=8 => {
                let (condition, yes, no) = (self.condition(), self.state(depth - 1), self.state(depth - 1));
                self.emit(ty, &format!("select i1 {condition}, {ty} {yes}, {ty} {no}"))
            }
            9 => {
                let (cast, condition) = (self.pick(&["zext", "sext"]), self.condition());
                self.emit(ty, &format!("{cast} i1 {condition} to {ty}"))
            }
            _ => {
                let (op, base) = (self.pick(&["add", "add nuw", "shl", "xor", "and"]), self.state(depth - 1));
                let constant = self.rng.u8(1..3);
                self.emit(ty, &format!("{op} {ty} {base}, {constant}"))
            }
        }
    }

    fn condition(&mut self) -> String {
        if self.shape == Shape::StateMachine && !self.one_in(4) || self.types[0].lanes().is_some() {
            return if self.one_in(3) { self.variable(Type::bool()) } else { self.input(Type::bool()) };
        }
        self.operation(Type::bool())
    }

    fn input(&mut self, ty: Type) -> String {
        let (name, promise) = if self.one_in(4) { ("any", "") } else { ("defined", "noundef ") };
        let call = format!("{promise}{} @{name}.{}()", ty, mangled(ty));
        self.declarations.insert(format!("declare {call}\n"));
        self.emit(ty, &format!("call {call}"))
    }

    /// The attributes of a value, of which `noundef` is one in `rarity`.
    fn promises(&mut self, ty: Type, rarity: u32) -> String {
        let mut text = if self.one_in(rarity) { "noundef ".to_owned() } else { String::new() };
        let Some(width) = ty.int_width() else {
            let never = FloatClasses::from_bits_truncate(self.rng.u16(..) & self.rng.u16(..))
                | FloatClasses::SIGNALING_NAN;
            let attribute = format!("nofpclass({}) ", never.words().collect::<Vec<_>>().join(" "));
            return text + if self.one_in(8) { &attribute } else { "" };
        };
        let [low, high] = [(); 2].map(|()| interesting(&mut self.rng, width).signed());
        if self.one_in(12) && low != high {
            text += &format!("range(i{width} {low}, {high}) ");
        }
        text
    }

    /// A value of the function, and a recent one more often than not.
    fn variable(&mut self, ty: Type) -> String {
        let known: Vec<_> =
            self.visible.iter().filter(|(_, own)| *own == ty).map(|(name, _)| name.clone()).collect();
        let Some(last) = known.last() else {
            let (name, from) = self.any_value();
            let can_cast = from.int_width().is_some_and(|width| ty.with_width(width) == from)
                && ty.int_width().is_some();
            return if can_cast { self.cast(&name, from, ty) } else { self.input(ty) };
        };
        if self.rng.bool() { last.clone() } else { self.pick(&known) }
    }

    fn operand(&mut self, ty: Type) -> String {
        if ty.address_space().is_some() {
            return self.pointer();
        }
        if self.one_in(3) { self.constant(ty) } else { self.variable(ty) }
    }

    fn constant(&mut self, ty: Type) -> String {
        let (element, width) = (ty.scalar(), ty.int_width().unwrap_or(1));
        if let Some(lanes) = ty.lanes() {
            let (first, rarity) = (self.constant(element), if self.has_lanes() { 2 } else { 4 });
            let rest = (1..lanes.count)
                .map(|_| if self.one_in(rarity) { self.constant(element) } else { first.clone() });
            return format!(
                "<{element} {first}{}>",
                rest.map(|lane| format!(", {element} {lane}")).collect::<String>()
            );
        } else if let Some(kind) = ty.float_kind() {
            return self.float_constant(kind);
        }
        let value = match self.rng.u8(..60) {
            0 => return "poison".into(),
            1..=6 if width <= 3 => return "undef".into(),
            7 => return "undef".into(),
            8..=22 if !self.constants.is_empty() => {
                Bits::from_signed(width, self.pick(&self.constants.clone()))
            }
            _ => interesting(&mut self.rng, width),
        };
        self.constants.push(value.signed());
        value.signed().to_string()
    }

    /// An earlier instruction once more, less some of its flags. The earlier one may be in another branch.
    fn variation(&mut self, ty: Type) -> Option<String> {
        let is_visible =
            |word: &str| !word.starts_with('%') || self.visible.iter().any(|(name, _)| name == word);
        let fits = |(own, text): &&(Type, String)| *own == ty && text.split([' ', ',', ')']).all(is_visible);
        let texts: Vec<_> = self.definitions.iter().filter(fits).collect();
        let text = self.rng.choice(texts)?.1.clone();
        let kept = text.split(' ').filter(|word| Flags::from_keyword(word).is_none() || self.rng.bool());
        let text = kept.collect::<Vec<_>>().join(" ");
        Some(self.emit(ty, &text))
    }

    fn operation(&mut self, ty: Type) -> String {
        if let Some(name) = self.one_in(10).then(|| self.variation(ty)).flatten() {
            return name;
        }
        let moves_lanes = self.has_lanes() && self.rng.bool();
        match moves_lanes.then(|| self.lane_operation(ty)).flatten() {
            Some(name) => name,
            None if ty.float_kind().is_some() => self.float_operation(ty),
            None if self.shape == Shape::Floats && self.rng.bool() => self.integer_from_floats(ty),
            None => self.integer_operation(ty),
        }
    }

    /// Declares an intrinsic, and spells a call of it from the result type on.
    fn call(&mut self, result: &str, name: &str, arguments: &[(String, String)]) -> String {
        let list = |spell: fn(&(String, String)) -> String| {
            arguments.iter().map(spell).collect::<Vec<_>>().join(", ")
        };
        self.declarations.insert(format!("declare {result} @llvm.{name}({})\n", list(|(ty, _)| ty.clone())));
        format!("{result} @llvm.{name}({})", list(|(ty, value)| format!("{ty} {value}")))
    }
}

/// For each block, the last of the earlier ones without which it cannot be reached.
fn immediate_dominators(blocks: &[Block]) -> Vec<Option<usize>> {
    let reached_without = |avoided: usize| {
        let (mut reached, mut pending) = (BTreeSet::new(), vec![0]);
        while let Some(block) = pending.pop() {
            if block != avoided && reached.insert(block) {
                pending.extend(&blocks[block].successors);
            }
        }
        reached
    };
    (0..blocks.len())
        .map(|block| (0..block).rfind(|&above| !reached_without(above).contains(&block)))
        .collect()
}
