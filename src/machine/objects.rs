//! Reads from an object file how many bytes each function is responsible for.
//!
//! The sections are cut into *atoms* at their symbols. A function has its own atom, and a share of each atom that it
//! refers to and that `llc` made up: an outlined function, a constant pool or a jump table.

use std::collections::BTreeMap;

use object::{
    Architecture, BinaryFormat, File, Object as _, ObjectSection as _, ObjectSymbol as _, Relocation,
    RelocationTarget, Section, SectionIndex, SectionKind, SymbolKind,
};

use super::symbols::{Mangled, Name};

/// The index of a section, and an address in it.
type Place = (usize, u64);

#[derive(Default)]
struct Atom {
    size: u64,
    is_code: bool,
    /// Whether it is a global of the module. Any other is `llc`'s own.
    is_global: bool,
    /// The start of the atom of each reference to it.
    referrers: Vec<Place>,
}

pub struct Sizes {
    /// All sections of code, with their padding.
    pub code: u64,
    /// The constant pools and jump tables that lie outside of those.
    pub pools: u64,
    /// For each function that was asked for, its bytes with its shares. None if it has no symbol.
    pub functions: Vec<Option<u64>>,
}

/// `globals` are all that the module has, and `functions` those of which the size is wanted.
pub fn sizes(bytes: &[u8], globals: &[Name], functions: &[&Name]) -> object::Result<Sizes> {
    let file = File::parse(bytes)?;
    let symbols = Symbols::of(&file)?;
    let mut atoms = BTreeMap::<Place, Atom>::new();
    for &(place, size) in symbols.by_name.values() {
        atoms.insert(place, Atom { size, ..Atom::default() });
    }
    for place in globals.iter().chain(functions.iter().copied()).filter_map(|name| symbols.find(name)) {
        atoms.entry(place).or_default().is_global = true;
    }
    add_references(&file, &mut atoms)?;
    add_resolved_calls(&file, &mut atoms)?;
    settle_sizes(&file, &mut atoms)?;

    let mut charged: BTreeMap<Place, u64> = atoms.iter().map(|(&place, atom)| (place, atom.size)).collect();
    for atom in atoms.values().filter(|atom| !atom.is_global) {
        let count = atom.referrers.len() as u64;
        for (referrer, index) in atom.referrers.iter().zip(0..) {
            // These shares are whole numbers that add up to the size.
            *charged.entry(*referrer).or_default() += (atom.size + index) / count;
        }
    }
    let pools = atoms.values().filter(|atom| !atom.is_code && !atom.is_global && !atom.referrers.is_empty());
    Ok(Sizes {
        code: file.sections().filter(is_code).map(|section| section.size()).sum(),
        pools: pools.map(|atom| atom.size).sum(),
        functions: functions.iter().map(|name| charged.get(&symbols.find(name)?).copied()).collect(),
    })
}

fn is_code(section: &Section<'_, '_>) -> bool {
    section.kind() == SectionKind::Text
}

fn may_hold_pools(section: &Section<'_, '_>) -> bool {
    matches!(section.kind(), SectionKind::ReadOnlyData | SectionKind::ReadOnlyDataWithRel)
}

/// The symbols that start an atom.
struct Symbols<'a> {
    /// With the size that ELF and wasm record. It is 0 in other formats.
    by_name: BTreeMap<&'a [u8], (Place, u64)>,
    format: BinaryFormat,
    architecture: Architecture,
}

impl<'a> Symbols<'a> {
    fn of(file: &File<'a>) -> object::Result<Self> {
        let mut by_name = BTreeMap::new();
        for symbol in file.symbols().filter(|symbol| symbol.kind() != SymbolKind::Section) {
            let Some(index) = symbol.section_index() else { continue };
            // ELF has labels inside functions: the targets of branches on RISC-V, and Arm's marks of literal pools.
            let is_inner = file.format() == BinaryFormat::Elf
                && is_code(&file.section_by_index(index)?)
                && symbol.kind() != SymbolKind::Text;
            if !is_inner {
                let has_size = matches!(file.format(), BinaryFormat::Elf | BinaryFormat::Wasm);
                let size = if has_size { symbol.size() } else { 0 };
                by_name.insert(symbol.name_bytes()?, ((index.0, address_of(&symbol, file)), size));
            }
        }
        Ok(Self { by_name, format: file.format(), architecture: file.architecture() })
    }

    fn find(&self, name: &Name) -> Option<Place> {
        let found = match name.mangled(self.format, self.architecture) {
            Mangled::Exactly(symbol) => self.by_name.get(&symbol[..]),
            Mangled::BeforeDigits(stem) => {
                let first = [&stem[..], b"0"].concat();
                let from_first = (std::ops::Bound::Included(&first[..]), std::ops::Bound::Unbounded);
                let (symbol, found) = self.by_name.range::<[u8], _>(from_first).next()?;
                symbol.strip_prefix(&stem[..])?.iter().all(u8::is_ascii_digit).then_some(found)
            }
        };
        found.map(|&(place, _)| place)
    }
}

/// The lowest bit of a function's address says on Arm that it is Thumb code.
fn address_of(symbol: &object::Symbol<'_, '_>, file: &File<'_>) -> u64 {
    let is_marked = file.architecture() == Architecture::Arm && symbol.kind() == SymbolKind::Text;
    symbol.address() & !u64::from(is_marked)
}

/// Notes which code refers to which atom. A reference into data that no symbol covers starts an atom.
fn add_references(file: &File<'_>, atoms: &mut BTreeMap<Place, Atom>) -> object::Result<()> {
    for section in file.sections().filter(is_code) {
        for (offset, relocation) in section.relocations() {
            let from = (section.index().0, section.address() + offset);
            let (Some((referrer, _)), Some(target)) = (atom_at(from, atoms), target_of(&relocation, file)?)
            else {
                continue;
            };
            let home = file.section_by_index(SectionIndex(target.0))?;
            let around = atom_at(target, atoms)
                .filter(|&((_, start), atom)| is_code(&home) || target.1 < start + atom.size)
                .map(|(start, _)| start);
            let start = around.unwrap_or(target);
            if start != referrer && (is_code(&home) || may_hold_pools(&home)) {
                atoms.entry(start).or_default().referrers.push(referrer);
            }
        }
    }
    Ok(())
}

/// Notes the calls of outlined functions that the assembler has resolved, so that they have no relocation.
///
/// Every aligned place is tried as a call. Data that looks like a call of just such a function is too rare to matter.
fn add_resolved_calls(file: &File<'_>, atoms: &mut BTreeMap<Place, Atom>) -> object::Result<()> {
    let (step, distance): (usize, fn(u32) -> Option<i64>) = match file.architecture() {
        Architecture::Arm if file.is_little_endian() => (2, thumb_call),
        Architecture::Aarch64 => (4, aarch64_call),
        _ => return Ok(()),
    };
    for section in file.sections().filter(is_code) {
        let index = section.index().0;
        for (offset, word) in section.data()?.array_windows().enumerate().step_by(step) {
            let from = section.address() + offset as u64;
            let target = distance(u32::from_le_bytes(*word)).and_then(|bytes| from.checked_add_signed(bytes));
            if let Some(target) = target.map(|address| (index, address))
                && let Some((referrer, _)) = atom_at((index, from), atoms)
                && let Some(atom) = atoms.get_mut(&target).filter(|_| target != referrer)
            {
                atom.referrers.push(referrer);
            }
        }
    }
    Ok(())
}

/// How far ahead a `bl` or `b.w` leads, if `word` is one and that is less than 4 MiB. Outlined functions come last.
fn thumb_call(word: u32) -> Option<i64> {
    let (high, low) = (word & 0x3FF, (word >> 16) & 0x7FF);
    (word & 0xB800_FC00 == 0xB800_F000).then(|| 4 + i64::from((high << 12) | (low << 1)))
}

/// The same for a `bl` or `b`, up to 128 MiB.
fn aarch64_call(word: u32) -> Option<i64> {
    (word & 0x7E00_0000 == 0x1400_0000).then(|| 4 * i64::from(word & 0x01FF_FFFF))
}

/// The last atom that starts at `place` or before it in its section.
fn atom_at(place: Place, atoms: &BTreeMap<Place, Atom>) -> Option<(Place, &Atom)> {
    atoms.range((place.0, 0)..=place).next_back().map(|(&start, atom)| (start, atom))
}

fn target_of(relocation: &Relocation, file: &File<'_>) -> object::Result<Option<Place>> {
    let RelocationTarget::Symbol(index) = relocation.target() else { return Ok(None) };
    let symbol = file.symbol_by_index(index)?;
    let Some(section) = symbol.section_index() else { return Ok(None) };
    if symbol.kind() != SymbolKind::Section {
        return Ok(Some((section.0, address_of(&symbol, file))));
    }
    // On x86-64 a relative address counts from the end of its four bytes.
    let is_biased =
        file.architecture() == Architecture::X86_64 && relocation.kind() == object::RelocationKind::Relative;
    let address = u64::try_from(relocation.addend() + if is_biased { 4 } else { 0 }).ok();
    Ok(address.filter(|_| !relocation.has_implicit_addend()).map(|address| (section.0, address)))
}

/// An atom whose size is not recorded reaches to the next one, or to the end of its section.
fn settle_sizes(file: &File<'_>, atoms: &mut BTreeMap<Place, Atom>) -> object::Result<()> {
    let mut next: Option<Place> = None;
    for (&(index, start), atom) in atoms.iter_mut().rev() {
        let section = file.section_by_index(SectionIndex(index))?;
        let end =
            next.filter(|next| next.0 == index).map_or(section.address() + section.size(), |next| next.1);
        atom.is_code = is_code(&section);
        if atom.size == 0 {
            atom.size = end.saturating_sub(start);
        }
        next = Some((index, start));
    }
    Ok(())
}
