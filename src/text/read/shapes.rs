//! A cache of parsed statements. Most statements of a program differ from an earlier one only in their
//! local names and metadata numbers, or in integers and globals too, and these are read without the parser.

use std::sync::{Mutex, MutexGuard, PoisonError};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::instructions::{Shape, Statement};
use super::key::{Blanks, Key};
use super::{Reader, Result};
use crate::ir::{Kind, Metadata};

/// A table starts anew when it has this many entries.
const CAPACITY: usize = 1 << 14;

/// The shapes that have been seen in one module.
pub struct Shapes {
    /// One table for each thread.
    exact: Vec<Mutex<Table<Shape>>>,
    /// With the operand that each blanked literal is. Reading those again takes time, so this comes second.
    loose: Mutex<Table<(Shape, SmallVec<[usize; 4]>)>>,
}

impl Default for Shapes {
    fn default() -> Self {
        let exact = (0..rayon::current_num_threads()).map(|_| Mutex::default()).collect();
        Self { exact, loose: Mutex::default() }
    }
}

fn lock<T>(table: &Mutex<T>) -> MutexGuard<'_, T> {
    table.lock().unwrap_or_else(PoisonError::into_inner)
}

type Table<T> = FxHashMap<Box<[u8]>, T>;

fn insert<T>(table: &mut Table<T>, key: &Key<'_>, entry: T) {
    if table.len() == CAPACITY {
        table.clear();
    }
    table.insert(key.bytes.as_slice().into(), entry);
}

/// Reads the statements of one body through the cache.
pub struct Statements<'a, 's> {
    shapes: &'a Shapes,
    own: MutexGuard<'a, Table<Shape>>,
    exact: Key<'s>,
    loose: Key<'s>,
}

impl<'a, 's> Statements<'a, 's> {
    pub fn new(shapes: &'a Shapes) -> Self {
        let own = lock(&shapes.exact[rayon::current_thread_index().unwrap_or(0) % shapes.exact.len()]);
        Self { shapes, own, exact: Key::default(), loose: Key::default() }
    }

    /// Reads the statement that `text` starts with. Returns its text, its shape and its local names.
    pub fn read(&mut self, reader: Reader<'_>, text: &'s str) -> Result<'s, (&'s str, Shape, &[&'s str])> {
        let scanned = self.exact.scan(reader.scope, text, Blanks::Names);
        if let Some(scanned) = scanned
            && let Some(mut shape) =
                self.own.get(&*self.exact.bytes).cloned().or_else(|| self.adapt(reader, text))
        {
            for (attachment, &number) in shape.inst.metadata.iter_mut().zip(&self.exact.numbers) {
                attachment.node = Metadata::Numbered(number);
            }
            return Ok((scanned, shape, &self.exact.names));
        }
        let statement = reader.statement(text)?;
        if scanned.is_some_and(|scanned| scanned.len() == statement.text.len()) {
            self.remember(reader, text, &statement);
        }
        self.exact.names = statement.names;
        Ok((statement.text, statement.shape, &self.exact.names))
    }

    /// The shape of an earlier statement that differs in its literals, with those of `text`.
    fn adapt(&mut self, reader: Reader<'_>, text: &'s str) -> Option<Shape> {
        self.loose.scan(reader.scope, text, Blanks::NamesAndLiterals)?;
        let (mut shape, operands) = lock(&self.shapes.loose).get(&*self.loose.bytes)?.clone();
        let inst = &mut shape.inst;
        for (index, literal) in operands.into_iter().zip(&self.loose.literals) {
            inst.operands[index] = reader.respelled(inst.operands[index].as_constant()?, literal)?.into();
        }
        // The number of a field decides the type of its address, and may be out of range.
        if let Kind::Pure(op) = inst.kind {
            let typed = inst.operands.iter().map(|&value| Some((value, value.as_constant()?.ty())));
            let typed: SmallVec<[_; 4]> = typed.collect::<Option<_>>()?;
            (reader.module.result_type(op, &typed, Some(inst.ty)) == Ok(inst.ty)).then_some(())?;
        }
        insert(&mut self.own, &self.exact, shape.clone());
        Some(shape)
    }

    /// A key stands for a shape only if the parser found holes exactly where the key has blanks.
    fn remember(
        &mut self,
        reader: Reader<'_>,
        text: &'s str,
        Statement { shape, names, literals, .. }: &Statement<'s>,
    ) {
        let (key, attached) = (&self.exact, shape.inst.metadata.iter().map(|attachment| attachment.node));
        if !key.names.iter().map(|name| name.as_ptr()).eq(names.iter().map(|name| name.as_ptr()))
            || !attached.eq(key.numbers.iter().copied().map(Metadata::Numbered))
        {
            return;
        }
        insert(&mut self.own, &self.exact, shape.clone());
        if self.loose.scan(reader.scope, text, Blanks::NamesAndLiterals).is_none() {
            return;
        }
        let operand = |&blanked: &&str| literals.iter().find(|literal| std::ptr::eq(literal.0, blanked));
        let operands = self.loose.literals.iter().map(|blanked| Some(operand(blanked)?.1));
        if let Some(operands) = operands.collect::<Option<SmallVec<_>>>() {
            insert(&mut lock(&self.shapes.loose), &self.loose, (shape.clone(), operands));
        }
    }
}
