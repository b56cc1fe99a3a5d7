//! What LLVM's back end makes of a function: its bytes, or its cycles.

mod cycles;
mod gauge;

use anyhow::Context as _;
use object::{Object as _, ObjectSection as _, ObjectSymbol as _};
use rustc_hash::FxHashMap;

pub use self::gauge::Gauge;
use crate::cost::CostModel;
use crate::host::Tool;

/// The measure of each function of a module, by its symbol.
type Measures = FxHashMap<Vec<u8>, u64>;

#[derive(Clone, Debug)]
pub struct Machine {
    pub llc: Tool,
    /// With it, cycles are measured in place of bytes.
    pub mca: Option<Tool>,
}

impl Machine {
    pub fn unit(&self) -> &'static str {
        if self.mca.is_some() { "cycles" } else { "bytes" }
    }

    fn measure(&self, module: &str, triple: Option<&str>, weights: &CostModel) -> anyhow::Result<Measures> {
        let triple = triple.map(|triple| format!("-mtriple={triple}"));
        let compile = |file_type| {
            let arguments = ["-O2", "-relocation-model=pic", file_type, "-o", "-"];
            self.llc.run(&arguments.into_iter().chain(triple.as_deref()).collect::<Vec<_>>(), module)
        };
        match &self.mca {
            None => sizes(&compile("-filetype=obj")?).context("cannot read the object file that llc wrote"),
            Some(mca) => cycles::measure(
                &String::from_utf8_lossy(&compile("-filetype=asm")?),
                mca,
                triple.as_deref(),
                weights,
            ),
        }
    }
}

/// Only ELF records sizes. Elsewhere a function reaches to the next one, with the padding before that.
fn sizes(bytes: &[u8]) -> object::Result<Measures> {
    let file = object::File::parse(bytes)?;
    let mut functions = Vec::new();
    for symbol in file.symbols().filter(|symbol| symbol.kind() == object::SymbolKind::Text) {
        functions.extend(symbol.section_index().map(|section| (section.0, symbol.address(), symbol)));
    }
    functions.sort_by_key(|&(section, address, _)| (section, address));
    let mut sizes = Measures::default();
    for (section, address, symbol) in &functions {
        let next =
            functions.get(functions.partition_point(|other| (other.0, other.1) <= (*section, *address)));
        let whole = file.section_by_index(object::SectionIndex(*section))?;
        let end =
            next.filter(|next| next.0 == *section).map_or(whole.address() + whole.size(), |next| next.1);
        let (name, size) = match (file.format(), symbol.name_bytes()?) {
            (object::BinaryFormat::Elf, name) => (name, symbol.size()),
            (_, name) => (name, end.saturating_sub(*address)),
        };
        sizes.insert(name.to_vec(), size);
    }
    Ok(sizes)
}
