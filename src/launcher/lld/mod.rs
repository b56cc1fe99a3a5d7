//! The launcher for a link with LTO.
//!
//! The linker runs to its end once, and is told to keep each object that LTO makes, with the module that it was made
//! from. Each module goes through eqsat-opt and `llc`. The linker then runs again, and finds the new objects in its
//! cache for ThinLTO. So it resolves the same symbols, loads the same members of archives, and gives each object the
//! same place. Full LTO has no cache, and gets one from [`stand_ins`].

mod invocation;
mod stand_ins;

use std::ffi::{OsStr, OsString};
use std::fs;
use std::path::{Path, PathBuf};

use anyhow::{Context as _, anyhow, ensure};
use memchr::memmem;
use object::{Object as _, ObjectSection as _};

use self::invocation::Invocation;
use self::stand_ins::{CARRIER_MARK, StandIns};
use super::llc::{BITCODE_SECTION, Tools, Unit, section};
use super::module::Module;
use super::printed::Printed;
use super::settings::Settings;
use super::size::Size;
use super::summary::Outcome;
use crate::host::parallel;
use crate::host::process::{self, Scratch};

/// It has the code generator put its module into the object, with the order of each value's uses.
const EMBED: &str = "-lto-embed-bitcode=optimized";
const KEEP_ALL: &str = "--thinlto-cache-policy=prune_after=0s:cache_size=0%:cache_size_files=0";

/// Reports on the inputs. Only the first link has the real ones, so only that writes them.
const INPUT_REPORTS: [&str; 3] = ["dependency-file", "why-extract", "print-archive-stats"];

/// Whether a build calls lld itself with this name.
pub fn is_called(program: &OsStr) -> bool {
    let name = Path::new(program).file_name().unwrap_or_default().to_string_lossy();
    name.starts_with("ld.lld") || name.starts_with("wasm-ld")
}

/// Links with optimized objects. Returns what the linker has to say, and what has become of each module.
/// After an error the output may be missing.
pub fn link(
    program: &OsStr,
    arguments: &[OsString],
    settings: &Settings,
) -> anyhow::Result<(Printed, Vec<(String, Outcome)>)> {
    let original = Invocation::of(program, arguments)?;
    let scratch = Scratch::new()?;
    let folder = scratch.path().canonicalize()?;
    let linker = Linker { cache: folder.join("cache"), output: original.output().into(), folder: &folder };
    let cached = original.with([format!("--thinlto-cache-dir={}", linker.cache.display()), KEEP_ALL.into()]);
    let mut outcomes = vec![(original.output().to_owned(), Outcome::Linked)];

    let whole = folder.join("whole.o");
    // The cache tells links apart by their `-mllvm` for ELF, but not by their `--plugin-opt`.
    let embed = format!("{}={EMBED}", if original.is_wasm { "--mllvm" } else { "--plugin-opt" });
    let mut keeping = cached.with([embed, "--trace".into()]);
    // That option gives a thin link an empty module for full LTO, which wasm-ld aborts on if it has to embed it.
    if !(original.is_wasm && names_only_thin_modules(&original)) {
        keeping.arguments.push(format!("--lto-obj-path={}", whole.display()));
    }
    let (first, own_output) = linker.try_out(&keeping)?;
    let mut places = linker.entries();
    let is_full = places.is_empty();
    if is_full && !whole.exists() {
        return Ok((Printed::by(&mut original.command(&folder)?)?, outcomes));
    } else if is_full {
        places.push(whole);
    } else if fs::read(whole).ok().and_then(|object| Size::of(&object)).is_some_and(|size| size.code > 0) {
        let cause =
            anyhow!("the link has modules for both -flto and -flto=thin, and only the latter are optimized");
        outcomes.push((format!("a part of {}", original.output()), Outcome::refused(&cause)));
    }
    let tools = Tools::find("lld", original.llvm_version, Some(&original.program))?;
    let own = read_objects(&places, &tools, &folder)?;

    let silenced = INPUT_REPORTS.iter().filter(|report| original.values(report).next().is_some());
    let mut last =
        StandIns { link: cached.with(silenced.map(|report| format!("--{report}=/dev/null"))), names: vec![] };
    if is_full {
        last =
            StandIns::new(&last.link, &String::from_utf8_lossy(&first.output), &own[0].1, &tools, &folder)?;
        places = vec![linker.place_of_carrier(&last.link)?];
        // A linker script, for one, could tell the two links apart.
        fs::write(&places[0], &own[0].0)?;
        ensure!(
            linker.try_out(&last.link)?.1 == own_output,
            "a second link of the same code gives another program"
        );
    }

    let with_code: Vec<_> = own.iter().zip(&places).filter(|((_, module), _)| module.has_code()).collect();
    let plant_own = || {
        own.iter()
            .zip(&places)
            .try_for_each(|((object, _), place)| fs::write(place, excluding_bitcode(object)))
    };
    plant_own()?;
    let mut remade = parallel::try_map(&with_code, |((object, module), place)| {
        let name = module.source().filter(|_| !is_full).unwrap_or(original.output());
        let (llc_arguments, is_for_size) = (original.llc_arguments(module), module.asks_for_size());
        let unit = Unit { name, object, module, llc_arguments, is_for_size, appendix: &String::new };
        let (new, outcome) =
            tools.remake(unit, settings).unwrap_or_else(|cause| (None, Outcome::refused(&cause)));
        new.map(|new| fs::write(place, new)).transpose()?;
        Ok((name.to_owned(), outcome))
    })?;
    let mut printed = linker.run(&last.link)?;

    // Alignment, thunks and folded functions can make a program of smaller objects larger.
    let is_for_size =
        settings.is_picking() || with_code.iter().all(|((_, module), _)| module.asks_for_size());
    let sizes = Size::of(&fs::read(&linker.output)?).zip(Size::of(&own_output));
    if is_for_size && sizes.is_some_and(|(new, own)| new.exceeds(own)) {
        plant_own()?;
        printed = linker.run(&last.link)?;
        for (_, outcome) in &mut remade {
            if let Outcome::Optimized { before, .. } = *outcome {
                *outcome = Outcome::Larger { before };
            }
        }
    }
    remade.sort_by(|one, other| one.0.cmp(&other.0));
    outcomes.extend(remade);
    Ok((as_in_original(&last, &first, &printed)?, outcomes))
}

/// Goes by the files on the command line. clang gives each module for LTO the first flag, and the second to those for
/// full LTO.
fn names_only_thin_modules(link: &Invocation) -> bool {
    let files = link.arguments.iter().filter(|word| Path::new(word).is_file() && *word != link.output());
    let has = |file: &[u8], flag: &str| memmem::find(file, flag.as_bytes()).is_some();
    let for_lto = files.filter_map(|file| fs::read(file).ok()).filter(|file| has(file, "EnableSplitLTOUnit"));
    let are_full: Vec<_> = for_lto.map(|file| has(&file, "ThinLTO")).collect();
    !are_full.is_empty() && !are_full.contains(&true)
}

struct Linker<'a> {
    folder: &'a Path,
    cache: PathBuf,
    output: PathBuf,
}

impl Linker<'_> {
    /// Runs a link whose output is not final, and takes that away so that no build tool finds it.
    fn try_out(&self, link: &Invocation) -> anyhow::Result<(Printed, Vec<u8>)> {
        // The section of the bitcode is in no linker script.
        let lenient = link.with(link.values("orphan-handling").map(|_| "--orphan-handling=place"));
        let printed = Printed::by(&mut lenient.command(self.folder)?)?;
        let output = fs::read(&self.output)?;
        fs::remove_file(&self.output)?;
        Ok((printed, output))
    }

    /// Runs a link that has to find all its objects in the cache.
    fn run(&self, link: &Invocation) -> anyhow::Result<Printed> {
        let planted = self.entries();
        let printed = Printed::by(&mut link.command(self.folder)?)?;
        ensure!(self.entries() == planted, "the linker has not taken its objects from its cache");
        Ok(printed)
    }

    fn entries(&self) -> Vec<PathBuf> {
        let files = self.cache.read_dir().into_iter().flatten().flatten();
        let entries = files.filter(|file| file.file_name().as_encoded_bytes().starts_with(b"llvmcache-"));
        let mut entries: Vec<_> = entries.map(|file| file.path()).collect();
        entries.sort();
        entries
    }

    /// Has the linker fill its cache with the objects of the empty modules, and returns the carrier's. The others
    /// become empty files, which the linker passes over.
    fn place_of_carrier(&self, link: &Invocation) -> anyhow::Result<PathBuf> {
        // This link lacks all code, so it fails or writes nothing of use.
        let run = process::output(&mut link.command(self.folder)?)?;
        _ = fs::remove_file(&self.output);
        let mut carrier = None;
        for entry in self.entries() {
            if memmem::find(&fs::read(&entry)?, CARRIER_MARK.as_bytes()).is_some() {
                carrier = Some(entry);
            } else {
                fs::write(entry, "")?;
            }
        }
        let said = String::from_utf8_lossy(&run.stderr);
        carrier
            .with_context(|| format!("the second link failed: {}", said.lines().next().unwrap_or_default()))
    }
}

/// Each of the linker's objects, with its module.
fn read_objects(places: &[PathBuf], tools: &Tools, folder: &Path) -> anyhow::Result<Vec<(Vec<u8>, Module)>> {
    let objects = places.iter().map(fs::read).collect::<Result<Vec<_>, _>>()?;
    let files: Vec<_> = (0..objects.len()).map(|index| folder.join(format!("{index}.bc"))).collect();
    for (object, file) in objects.iter().zip(&files) {
        fs::write(file, section(object, BITCODE_SECTION).context("the linker has kept no module")?)?;
    }
    tools.disassemble(&files)?;
    let read =
        |(object, file): (_, PathBuf)| Ok((object, Module::new(&fs::read(file.with_extension("ll"))?)));
    objects.into_iter().zip(files).map(read).collect()
}

/// The object with the flag `SHF_EXCLUDE` on its section of bitcode. For wasm the linker leaves that out anyway.
fn excluding_bitcode(object: &[u8]) -> Vec<u8> {
    use object::read::elf::FileHeader as _;
    let mut copy = object.to_vec();
    let Ok(file) = object::File::parse(object) else { return copy };
    let (table, entry_size, flags_size) = match &file {
        object::File::Elf32(elf) => (u64::from(elf.elf_header().e_shoff(elf.endian())), 40, 4),
        object::File::Elf64(elf) => (elf.elf_header().e_shoff(elf.endian()), 64, 8),
        _ => return copy,
    };
    if let Some(section) = file.section_by_name(BITCODE_SECTION) {
        // The flags come after the name and the type, and this one is their bit 31.
        let flags = table as usize + section.index().0 * entry_size + 8;
        copy[flags + if file.is_little_endian() { 3 } else { flags_size - 4 }] |= 0x80;
    }
    copy
}

/// Gives the files their own names in the map and in what the last link has printed. Only the first link has the
/// diagnostics of LTO itself.
fn as_in_original(last: &StandIns, first: &Printed, printed: &Printed) -> anyhow::Result<Printed> {
    let renamed = |bytes: &[u8]| {
        let text = String::from_utf8_lossy(bytes).into_owned();
        last.names.iter().fold(text, |text, (name, original)| text.replace(name, original))
    };
    if let Some(map) = last.link.values("Map").last().filter(|map| Path::new(map).is_file()) {
        fs::write(map, renamed(&fs::read(map)?))?;
    }
    let (earlier, later) = (String::from_utf8_lossy(&first.diagnostics), renamed(&printed.diagnostics));
    let new = later.split_inclusive('\n').filter(|line| !earlier.contains(line));
    let diagnostics = std::iter::once(&*earlier).chain(new).collect::<String>().into();
    Ok(Printed { output: renamed(&printed.output).into(), diagnostics })
}
