//! The sizes, alignments and offsets of types, all in bytes.

use std::sync::{Arc, OnceLock, RwLock};

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{Bits, Module, Symbol, Type, TypeKind, count_steps};

/// Types nested deeper than this, as a struct that contains itself is, have no size.
const MAX_DEPTH: u32 = 256;

/// LLVM gives at least this alignment to a larger global that it defines and that states none.
const LARGE_GLOBAL_ALIGNMENT: u64 = 16;

#[derive(Clone, Copy, Debug)]
struct Extent {
    size: u64,
    align: u64,
    /// How deep types are nested in it.
    height: u32,
}

#[derive(Clone, Debug)]
struct StructLayout {
    extent: Extent,
    fields: &'static [Type],
    offsets: Arc<[u64]>,
}

/// The layouts of structs, each worked out when it is first needed.
#[derive(Debug, Default)]
pub(super) struct StructLayouts {
    /// Most GEPs ask for one of these, so they are read without a lock.
    named: OnceLock<FxHashMap<Symbol, OnceLock<StructLayout>>>,
    literal: RwLock<FxHashMap<Type, StructLayout>>,
}

impl Clone for StructLayouts {
    fn clone(&self) -> Self {
        Self::default()
    }
}

/// A cache makes no difference between two data layouts.
impl PartialEq for StructLayouts {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

/// What the indices of a GEP add to its pointer.
#[derive(Default)]
pub struct GepOffset {
    pub constant: i64,
    /// The position of each index that is no constant, and the size that it is multiplied by.
    pub scaled: SmallVec<[(usize, u64); 2]>,
}

/// None of these has an answer for a scalable or opaque type.
impl Module {
    /// The distance between two elements of an array of `ty`.
    pub fn size_of(&self, ty: Type) -> Option<u64> {
        // Most GEPs count bytes, whose alignment no layout may change.
        if let TypeKind::Int(8) = ty.kind() {
            return Some(1);
        }
        Some(self.extent(ty, 0)?.size)
    }

    /// The alignment that the ABI demands.
    pub fn alignment_of(&self, ty: Type) -> Option<u64> {
        Some(self.extent(ty, 0)?.align)
    }

    /// The alignment of an alloca that states none.
    pub fn preferred_alignment_of(&self, mut ty: Type) -> Option<u64> {
        let abi = self.alignment_of(ty)?;
        while let TypeKind::Array { element, .. } = self.resolve(ty).kind() {
            ty = *element;
        }
        Some(match self.resolve(ty).kind() {
            TypeKind::Struct { .. } => abi.max(self.layout.aggregate_alignment.preferred),
            _ => self.layout.scalar_alignment(ty, self.store_size_of(ty)?)?.preferred,
        })
    }

    /// The alignment of a global that is defined here and states none.
    pub fn default_global_alignment(&self, ty: Type) -> Option<u64> {
        let least = if self.size_of(ty)? > LARGE_GLOBAL_ALIGNMENT { LARGE_GLOBAL_ALIGNMENT } else { 1 };
        Some(self.preferred_alignment_of(ty)?.max(least))
    }

    /// The bytes that a load or store of `ty` may touch.
    pub fn store_size_of(&self, ty: Type) -> Option<u64> {
        self.layout.width_of(ty).map(|width| width.div_ceil(8)).or_else(|| self.size_of(ty))
    }

    /// Where each field of a struct starts.
    pub fn field_offsets(&self, structure: Type) -> Option<Arc<[u64]>> {
        self.with_layout(structure, 0, |layout| layout.offsets.clone())
    }

    /// Takes the value of each index that is a constant. There is no answer if the offset overflows.
    pub fn gep_offset(
        &self,
        source: Type,
        indices: impl IntoIterator<Item = Option<Bits>>,
    ) -> Option<GepOffset> {
        let (mut offset, mut ty) = (GepOffset::default(), source);
        for (position, index) in indices.into_iter().enumerate() {
            let step = match ty.kind() {
                _ if position == 0 => self.step_over(ty, position, index, &mut offset)?,
                TypeKind::Struct { .. } | TypeKind::Named(_) => {
                    let field = usize::try_from(index?.unsigned()).ok()?;
                    let find =
                        |layout: &StructLayout| Some((*layout.fields.get(field)?, layout.offsets[field]));
                    let step;
                    (ty, step) = self.with_layout(ty, 0, find)??;
                    i64::try_from(step).ok()?
                }
                TypeKind::Array { element, .. } => {
                    ty = *element;
                    self.step_over(ty, position, index, &mut offset)?
                }
                // The lanes of a vector need not lie as the elements of an array do.
                _ => return None,
            };
            offset.constant = offset.constant.checked_add(step)?;
        }
        Some(offset)
    }

    /// The bytes in `index` elements of type `ty`. If that is no constant, it is noted in `offset` and counts as zero.
    fn step_over(
        &self,
        ty: Type,
        position: usize,
        index: Option<Bits>,
        offset: &mut GepOffset,
    ) -> Option<i64> {
        let size = self.size_of(ty)?;
        let Some(index) = index else {
            offset.scaled.push((position, size));
            return Some(0);
        };
        i64::try_from(index.signed()).ok()?.checked_mul(i64::try_from(size).ok()?)
    }

    fn extent(&self, ty: Type, depth: u32) -> Option<Extent> {
        let extent = match ty.kind() {
            _ if depth > MAX_DEPTH => return None,
            TypeKind::Array { element, length } => {
                let element = self.extent(*element, depth + 1)?;
                Extent { size: element.size.checked_mul(*length)?, height: element.height + 1, ..element }
            }
            TypeKind::Struct { .. } | TypeKind::Named(_) => {
                self.with_layout(ty, depth, |layout| layout.extent)?
            }
            _ => {
                let size = self.layout.width_of(ty)?.div_ceil(8);
                let align = self.layout.scalar_alignment(ty, size)?.abi;
                Extent { size: size.checked_next_multiple_of(align)?, align, height: 0 }
            }
        };
        // The answer must not depend on which layouts were known already.
        (depth + extent.height <= MAX_DEPTH).then_some(extent)
    }

    fn with_layout<T>(&self, structure: Type, depth: u32, ask: impl FnOnce(&StructLayout) -> T) -> Option<T> {
        let StructLayouts { named, literal } = &self.layout.structs;
        if let TypeKind::Named(name) = structure.kind() {
            let cells =
                named.get_or_init(|| self.structs.keys().map(|&name| (name, OnceLock::new())).collect());
            let cell = cells.get(name)?;
            if cell.get().is_none() {
                _ = cell.set(self.lay_out(structure, depth)?);
            }
            return cell.get().map(ask);
        } else if let Some(known) = literal.read().ok()?.get(&structure) {
            return Some(ask(known));
        }
        let layout = self.lay_out(structure, depth)?;
        Some(ask(literal.write().ok()?.entry(structure).or_insert(layout)))
    }

    fn lay_out(&self, structure: Type, depth: u32) -> Option<StructLayout> {
        let TypeKind::Struct { fields, packed } = self.resolve(structure).kind() else { return None };
        let mut extent = Extent {
            size: 0,
            align: if *packed { 1 } else { self.layout.aggregate_alignment.abi },
            height: 1,
        };
        let mut offsets = Vec::with_capacity(fields.len());
        count_steps(fields.len());
        for &field in fields {
            let field = self.extent(field, depth + 1)?;
            let align = if *packed { 1 } else { field.align };
            let offset = extent.size.checked_next_multiple_of(align)?;
            offsets.push(offset);
            extent = Extent {
                size: offset.checked_add(field.size)?,
                align: extent.align.max(align),
                height: extent.height.max(field.height + 1),
            };
        }
        extent.size = extent.size.checked_next_multiple_of(extent.align)?;
        Some(StructLayout { extent, fields, offsets: offsets.into() })
    }
}
