//! Reads a function body statement by statement, and looks up its local names.

use std::borrow::Cow;

use cranelift_entity::EntityRef;
use rustc_hash::FxHashMap;

use super::instructions::{Hole, Shape};
use super::shapes::Statements;
use super::syntax::number;
use super::{Definition, Mistake, Reader, Result, Shapes, mistake};
use crate::ir::{Block, BlockId, Fault, Function, Inst, InstId, Symbol, Value};
use crate::text::names::{canonical, is_number};
use crate::text::tokens::{is_name_byte, offset_in, skip_trivia, token_end, tokens};

/// Tables are sized by it, so that they seldom grow.
const USUAL_LINE_LENGTH: usize = 48;

/// Reads and checks a function.
pub fn read_body<'s>(
    reader: Reader<'_>,
    shapes: &Shapes,
    definition: &Definition<'s>,
) -> Result<'s, Function> {
    let expected = definition.body.len() / USUAL_LINE_LENGTH;
    let mut body = Body {
        function: definition.header.clone(),
        locals: FxHashMap::with_capacity_and_hasher(expected, Default::default()),
        next_number: 0,
        open_block: None,
        texts: Vec::with_capacity(expected),
        forward: Vec::new(),
    };
    body.function.insts.reserve(expected);
    for (index, name) in definition.parameter_names.iter().enumerate() {
        let local = Local::Value(Value::Argument(index as u32));
        body.function.parameters[index].name = body.define(name.map(|name| &name[1..]), local)?;
    }

    let text = &definition.body[1..definition.body.len() - 1];
    let (mut at, mut statements) = (skip_trivia(text, 0), Statements::new(shapes));
    while at < text.len() {
        let first = if text.as_bytes()[at] == b'%' { "" } else { &text[at..token_end(text, at)] };
        if !first.is_empty() && text[at + first.len()..].starts_with(':') {
            body.start_block(Some(first))?;
            at += first.len() + 1;
        } else {
            let (statement, shape, names) = statements.read(reader, &text[at..])?;
            body.add(statement, shape, names)?;
            at += statement.len();
        }
        at = skip_trivia(text, at);
    }
    body.finish(reader, definition)
}

#[derive(Clone, PartialEq, Eq, Hash)]
enum Name<'s> {
    Number(u32),
    Text(Cow<'s, str>),
}

impl<'s> Name<'s> {
    /// From a spelling without its sigil.
    fn new(spelling: &'s str) -> Result<'s, Self> {
        Ok(if is_number(spelling) {
            Self::Number(number(spelling)?)
        } else {
            Self::Text(canonical(spelling))
        })
    }
}

#[derive(Clone, Copy)]
enum Local {
    Value(Value),
    Block(BlockId),
}

struct Body<'s> {
    function: Function,
    locals: FxHashMap<Name<'s>, Local>,
    next_number: u32,
    /// The block that still lacks its terminator.
    open_block: Option<BlockId>,
    /// The text of each instruction.
    texts: Vec<&'s str>,
    /// The holes whose names were not yet defined.
    forward: Vec<(InstId, Hole, &'s str)>,
}

impl<'s> Body<'s> {
    /// Gives `local` the name that is spelled, or the next number. Returns the name that it keeps in the IR.
    fn define(&mut self, spelling: Option<&'s str>, local: Local) -> Result<'s, Option<Symbol>> {
        let spelling = spelling.filter(|&spelling| spelling != "\"\"");
        let name = spelling.map_or(Ok(Name::Number(self.next_number)), Name::new)?;
        let at = spelling.unwrap_or_default();
        let symbol = match &name {
            Name::Text(text) => Some(Symbol::new(text)),
            &Name::Number(number) if number < self.next_number && !self.locals.contains_key(&name) => {
                return mistake(
                    at,
                    format!("numbers ascend, so this one has to be {} or more", self.next_number),
                );
            }
            &Name::Number(number) if number > i32::MAX as u32 && spelling.is_some() => {
                return mistake(at, "this number is too large");
            }
            Name::Number(number) => {
                self.next_number = number + 1;
                None
            }
        };
        match self.locals.insert(name, local) {
            Some(_) => mistake(at, format!("`%{at}` is defined twice")),
            None => Ok(symbol),
        }
    }

    fn start_block(&mut self, label: Option<&'s str>) -> Result<'s, BlockId> {
        if let Some(label) = label {
            if self.open_block.is_some() {
                return mistake(label, "the block before this label has no terminator");
            }
            if !label.starts_with('"') && !label.bytes().all(is_name_byte) {
                return mistake(label, "this is no name for a block");
            }
        }
        let block = self.function.blocks.push(Block::default());
        self.function[block].name = self.define(label, Local::Block(block))?;
        self.function.layout.push(block);
        Ok(*self.open_block.insert(block))
    }

    fn add(&mut self, text: &'s str, Shape { inst, holes }: Shape, names: &[&'s str]) -> Result<'s, ()> {
        let (is_terminator, is_void) = (inst.is_terminator(), inst.ty.is_void());
        let is_directive = is_use_list_order(&inst);
        let id = self.function.insts.push(inst);
        self.texts.push(text);
        if !is_directive {
            let block = self.open_block.map_or_else(|| self.start_block(None), Ok)?;
            self.function[block].insts.push(id);
            self.open_block = Some(block).filter(|_| !is_terminator);
        }
        match (matches!(holes.first(), Some(Hole::Result)).then(|| names[0]), is_void) {
            (Some(name), true) => return mistake(name, "this instruction has no result to name"),
            (None, true) => {}
            (name, false) => {
                self.function[id].name = self.define(name.map(|name| &name[1..]), Local::Value(id.into()))?;
            }
        }
        for (&hole, &name) in holes.iter().zip(names) {
            if !matches!(hole, Hole::Result) && !self.fill(id, hole, name)? {
                self.forward.push((id, hole, name));
            }
        }
        Ok(())
    }

    /// Returns whether `name` is defined.
    fn fill(&mut self, inst: InstId, hole: Hole, name: &'s str) -> Result<'s, bool> {
        let Some(&local) = self.locals.get(&Name::new(&name[1..])?) else { return Ok(false) };
        let function = &mut self.function;
        match (hole, local) {
            (Hole::Block(index), Local::Block(block)) => function[inst].blocks[index as usize] = block,
            (Hole::Block(_), Local::Value(_)) => {
                return mistake(name, format!("`{name}` is a value, not a block"));
            }
            (_, Local::Block(_)) => return mistake(name, format!("`{name}` is a block, not a value")),
            (Hole::Operand(index), Local::Value(value)) => {
                let written = function.type_of(function[inst].operands[index as usize]);
                let actual = function.type_of(value);
                if actual != written {
                    return mistake(name, format!("`{name}` has the type `{actual}`, not `{written}`"));
                }
                function[inst].operands[index as usize] = value;
            }
            (_, Local::Value(callee)) => {
                *function[inst].operands.last_mut().expect("a call has a callee") = callee
            }
        }
        Ok(true)
    }

    fn finish(mut self, reader: Reader<'_>, definition: &Definition<'s>) -> Result<'s, Function> {
        let brace = &definition.body[definition.body.len() - 1..];
        if self.open_block.is_some() || self.function.layout.is_empty() {
            return mistake(brace, "the function ends without a terminator");
        }
        for (inst, hole, name) in std::mem::take(&mut self.forward) {
            if !self.fill(inst, hole, name)? {
                return mistake(name, format!("`{name}` is not defined"));
            }
        }
        for &name in &definition.taken_addresses {
            let Some(&Local::Block(block)) = self.locals.get(&Name::new(&name[1..])?) else {
                return mistake(name, format!("`@{}` has no block `{name}`", self.function.name));
            };
            self.function[block].address = Some(Symbol::new(&canonical(&name[1..])));
        }
        let directives = self.function.insts.values().filter(|inst| is_use_list_order(inst));
        self.function.use_list_orders = directives.cloned().collect();
        match self.function.verify(reader.module) {
            Ok(()) => Ok(self.function),
            Err(fault) => Err(self.locate(fault)),
        }
    }

    /// Points at the operand that is at fault, or else at its instruction.
    fn locate(&self, fault: Fault) -> Mistake<'s> {
        let text = self.texts[fault.inst.index()];
        let names_operand = |token: &&'s str| {
            let local = token.strip_prefix('%').and_then(|name| self.locals.get(&Name::new(name).ok()?));
            offset_in(text, token) > 0
                && matches!(local, Some(&Local::Value(value)) if Some(value) == fault.operand)
        };
        Mistake { at: tokens(text).find(names_operand).unwrap_or(text), cause: fault.cause }
    }
}

fn is_use_list_order(inst: &Inst) -> bool {
    inst.other_opcode() == Some("uselistorder")
}
