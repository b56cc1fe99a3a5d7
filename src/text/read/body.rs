//! Reads a function body statement by statement, and looks up its local names.

use cranelift_entity::EntityRef;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::instructions::{Hole, Shape};
use super::key::Key;
use super::syntax::{self, Rule};
use super::{Definition, Mistake, Reader, Result, Shapes, mistake, undefined};
use crate::ir::{Block, BlockId, Constant, ConstantKind, Fault, Function, InstId, Metadata, Symbol, Value};
use crate::text::names::{self, as_number, canonical, is_number};
use crate::text::tokens::{find, name_end, offset_in, one_of, skip_trivia, token_end, tokens};

/// Tables are sized by it, so that they seldom grow.
const USUAL_LINE_LENGTH: usize = 48;

/// Reads and checks a function.
pub fn read_body<'s>(
    reader: Reader<'_>,
    shapes: &Shapes,
    definition: &Definition<'s>,
) -> Result<'s, Function> {
    let text = &definition.body[1..definition.body.len() - 1];
    let mut at = skip_trivia(text, 0);
    let expected = text.len() / USUAL_LINE_LENGTH;
    // A front end that keeps the names of values also names the entry block.
    let expected_names = if text[at..].starts_with("entry:") { expected } else { expected / 8 };
    let mut body = Body {
        reader,
        function: definition.header.clone(),
        numbered: Vec::with_capacity(expected),
        named: FxHashMap::with_capacity_and_hasher(expected_names, FxBuildHasher),
        open_block: None,
        open_insts: Vec::with_capacity(32),
        directives: Vec::new(),
        suspects: Vec::new(),
        texts: Vec::with_capacity(expected),
        forward: Vec::with_capacity(expected / 2),
    };
    body.function.insts.reserve(expected);
    body.function.blocks.reserve(expected / 4);
    body.function.layout.reserve(expected / 4);
    for (index, name) in definition.parameter_names.iter().enumerate() {
        let local = Local::Argument(index as u32);
        body.function.parameters[index].name = body.define(name.map(|name| &name[1..]), local)?;
    }

    let mut key = Key::new();
    while at < text.len() {
        let rest = &text[at..];
        if let Some(label) = leading_label(rest) {
            body.start_block(Some(label))?;
            // LLVM pads a label with dozens of spaces.
            at = skip_trivia(text, find(text, at + label.len() + 1, |chunk| !one_of(chunk, b" ")));
            continue;
        }
        let scanned = key.scan(reader.scope, rest);
        if let Some((scanned, next)) = scanned
            && let Some(shape) = shapes.get(&key)
        {
            let inst = body.add(scanned, shape, &key.names)?;
            for (attachment, &number) in body.function[inst].metadata.iter_mut().zip(&key.numbers) {
                attachment.node = Metadata::Numbered(number);
            }
            at += next;
            continue;
        }
        for node in syntax::parse(Rule::statements, rest)?.root().children() {
            let statement = reader.statement(node, &body.function)?;
            body.add(statement.text, &statement.shape, &statement.names)?;
            at = skip_trivia(text, offset_in(text, statement.text) + statement.text.len());
            if scanned.is_some_and(|(scanned, _)| std::ptr::eq(scanned, statement.text)) {
                shapes.remember(&key, statement);
            }
        }
    }
    body.finish(definition)
}

/// The name of the label that `text` starts with.
fn leading_label(text: &str) -> Option<&str> {
    if text.starts_with('%') {
        return None;
    }
    let (token, rest) = text.split_at(token_end(text, 0));
    rest.starts_with(':').then_some(token)
}

#[derive(Clone, Copy)]
enum Name<'s> {
    /// One that is too large is the largest, which nothing can have.
    Number(u32),
    /// In its canonical spelling.
    Text(&'s str),
}

impl<'s> Name<'s> {
    /// From a spelling without its sigil.
    fn new(spelling: &'s str) -> Self {
        match as_number(spelling) {
            Some(number) => Self::Number(number),
            None if is_number(spelling) => Self::Number(u32::MAX),
            None => Self::Text(canonical(spelling)),
        }
    }
}

#[derive(Clone, Copy)]
enum Local {
    Argument(u32),
    Inst(InstId),
    Block(BlockId),
}

impl Local {
    fn as_value(self) -> Option<Value> {
        match self {
            Self::Argument(index) => Some(Value::Argument(index)),
            Self::Inst(inst) => Some(inst.into()),
            Self::Block(_) => None,
        }
    }
}

struct Body<'r, 's> {
    reader: Reader<'r>,
    function: Function,
    /// In ascending order. Unless the text skips a number, each stands at that index.
    numbered: Vec<(u32, Local)>,
    named: FxHashMap<&'s str, Local>,
    /// The block that still lacks its terminator.
    open_block: Option<BlockId>,
    /// Its instructions so far.
    open_insts: Vec<InstId>,
    /// The `uselistorder` directives, which stand in no block.
    directives: Vec<InstId>,
    /// The instructions whose shapes are not known to be well typed.
    suspects: Vec<InstId>,
    /// The text of each instruction.
    texts: Vec<&'s str>,
    /// The holes whose names were not yet defined.
    forward: Vec<(InstId, Hole, &'s str)>,
}

impl<'s> Body<'_, 's> {
    #[inline(always)]
    fn find(&self, name: Name<'s>) -> Option<Local> {
        let number = match name {
            Name::Text(text) => return self.named.get(text).copied(),
            Name::Number(number) => number,
        };
        match self.numbered.get(number as usize) {
            Some(&(own, local)) if own == number => Some(local),
            _ if number >= self.next_number() => None,
            _ => Some(self.numbered[self.numbered.binary_search_by_key(&number, |entry| entry.0).ok()?].1),
        }
    }

    fn next_number(&self) -> u32 {
        self.numbered.last().map_or(0, |(last, _)| last + 1)
    }

    /// Gives `local` the name that is spelled, or the next number. Returns the name that it keeps in the IR.
    fn define(&mut self, spelling: Option<&'s str>, local: Local) -> Result<'s, Option<Symbol>> {
        let next = self.next_number();
        let Some(at) = spelling.filter(|&spelling| spelling != "\"\"") else {
            self.numbered.push((next, local));
            return Ok(None);
        };
        match Name::new(at) {
            Name::Number(number) if number > i32::MAX as u32 => mistake(at, "this number is too large"),
            Name::Number(number) if number >= next => {
                self.numbered.push((number, local));
                Ok(None)
            }
            name @ Name::Number(_) if self.find(name).is_none() => {
                mistake(at, format!("numbers ascend, so this one has to be {next} or more"))
            }
            Name::Text(text) if self.named.insert(text, local).is_none() => Ok(Some(Symbol::new(text))),
            _ => mistake(at, format!("`%{at}` is defined twice")),
        }
    }

    fn start_block(&mut self, label: Option<&'s str>) -> Result<'s, BlockId> {
        if let Some(label) = label {
            if self.open_block.is_some() {
                return mistake(label, "the block before this label has no terminator");
            }
            if !label.starts_with('"') && name_end(label, 0) < label.len() {
                return mistake(label, "this is no name for a block");
            }
        }
        let block = self.function.blocks.push(Block::default());
        self.function[block].name = self.define(label, Local::Block(block))?;
        self.function.layout.push(block);
        Ok(*self.open_block.insert(block))
    }

    fn add(&mut self, text: &'s str, shape: &Shape, names: &[&'s str]) -> Result<'s, InstId> {
        let Shape { inst, holes, is_well_typed } = shape;
        let (is_terminator, is_void) = (inst.is_terminator(), inst.ty.is_void());
        let is_directive = inst.other_opcode() == Some("uselistorder");
        let id = self.function.insts.push(inst.clone());
        self.texts.push(text);
        // A statement that is parsed has its callee checked first. Which are copied depends on the other threads.
        if let Some(position) = holes.iter().position(|hole| matches!(hole, Hole::GlobalCallee)) {
            let global = ConstantKind::Global(self.reader.scope.global(names[position])?);
            let last = inst.operands.len() - 1;
            let ty = self.function.type_of(inst.operands[last]);
            self.function[id].operands[last] = Constant::new(ty, global).into();
        }
        if !is_well_typed {
            self.suspects.push(id);
        }
        if is_directive {
            self.directives.push(id);
        } else {
            let block = self.open_block.map_or_else(|| self.start_block(None), Ok)?;
            self.open_insts.push(id);
            if is_terminator {
                self.function[block].insts = self.open_insts.drain(..).collect();
                self.open_block = None;
            }
        }
        match (matches!(holes.first(), Some(Hole::Result)).then(|| names[0]), is_void) {
            (Some(name), true) => return mistake(name, "this instruction has no result to name"),
            (None, true) => {}
            (name, false) => {
                self.function[id].name = self.define(name.map(|name| &name[1..]), Local::Inst(id))?;
            }
        }
        for (&hole, &name) in holes.iter().zip(names) {
            match hole {
                Hole::Result | Hole::GlobalCallee => {}
                _ if self.fill(id, hole, name)? => {}
                _ => self.forward.push((id, hole, name)),
            }
        }
        Ok(id)
    }

    /// Returns whether `name` is defined.
    #[inline(always)]
    fn fill(&mut self, inst: InstId, hole: Hole, name: &'s str) -> Result<'s, bool> {
        let Some(local) = self.find(Name::new(&name[1..])) else { return Ok(false) };
        let function = &mut self.function;
        match (hole, local, local.as_value()) {
            (Hole::Block(index), Local::Block(block), _) => function[inst].blocks[index as usize] = block,
            (Hole::Block(_), ..) => return mistake(name, format!("`{name}` is a value, not a block")),
            (.., None) => return mistake(name, format!("`{name}` is a block, not a value")),
            (Hole::Operand(index), _, Some(value)) => {
                let written = function.type_of(function[inst].operands[index as usize]);
                let actual = function.type_of(value);
                if actual != written {
                    return mistake(name, format!("`{name}` has the type `{actual}`, not `{written}`"));
                }
                function[inst].operands[index as usize] = value;
            }
            (.., Some(callee)) => *function[inst].operands.last_mut().expect("a call has a callee") = callee,
        }
        Ok(true)
    }

    fn finish(mut self, definition: &Definition<'s>) -> Result<'s, Function> {
        let brace = &definition.body[definition.body.len() - 1..];
        if self.open_block.is_some() || self.function.layout.is_empty() {
            return mistake(brace, "the function ends without a terminator");
        }
        for (inst, hole, name) in std::mem::take(&mut self.forward) {
            if !self.fill(inst, hole, name)? {
                return undefined(name);
            }
        }
        for &name in &definition.taken_addresses {
            let Some(Local::Block(block)) = self.find(Name::new(&name[1..])) else {
                return mistake(name, format!("`@{}` has no block `{name}`", self.function.name));
            };
            self.function[block].address = Some(names::symbol(name));
        }
        self.function.use_list_orders = self.directives.iter().map(|&id| self.function[id].clone()).collect();
        match self.function.verify_with_suspects(self.reader.module, self.suspects.iter().copied()) {
            Ok(()) => Ok(self.function),
            Err(fault) => Err(self.locate(fault)),
        }
    }

    /// Points at the operand that is at fault, or else at its instruction.
    fn locate(&self, fault: Fault) -> Mistake<'s> {
        let text = self.texts[fault.inst.index()];
        let names_operand = |token: &&'s str| {
            let local = token.strip_prefix('%').and_then(|name| self.find(Name::new(name)));
            offset_in(text, token) > 0
                && fault.operand.is_some()
                && local.and_then(Local::as_value) == fault.operand
        };
        Mistake { at: tokens(text).find(names_operand).unwrap_or(text), cause: fault.cause }
    }
}
