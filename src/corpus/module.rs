//! A module of a corpus: a file that is read when its turn comes, or one that stays in memory between runs.

use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use self_cell::self_cell;

use super::corpus_files;
use crate::driver::Options;
use crate::driver::pipeline::{self, Reading};
use crate::source::Source;
use crate::text::Program;

self_cell!(
    /// A text with what has been read of it.
    pub struct Parsed {
        owner: Arc<Source>,
        #[covariant]
        dependent: Program,
    }
);

impl Parsed {
    pub fn source(&self) -> &Source {
        self.borrow_owner()
    }

    pub fn program(&self) -> &Program<'_> {
        self.borrow_dependent()
    }

    /// With the body of each function.
    fn whole(source: Arc<Source>, reading: &Reading) -> anyhow::Result<Arc<Self>> {
        let parsed = Self::try_new(source, |source| {
            let mut program = reading.read(source)?;
            let functions = pipeline::map_functions(&program, Ok)?;
            program.keep(functions);
            anyhow::Ok(program)
        });
        Ok(Arc::new(parsed?))
    }
}

/// What an experiment takes as one file of its corpus. The path is what reports call it.
pub trait Input: AsRef<Path> + Sync {
    fn parse(&self, options: &Options) -> anyhow::Result<Arc<Parsed>>;
}

impl Input for Path {
    fn parse(&self, options: &Options) -> anyhow::Result<Arc<Parsed>> {
        let source = Arc::new(Source::read_for(self, options.llvm_version)?);
        Ok(Arc::new(Parsed::try_new(source, |source| pipeline::read(source, options))?))
    }
}

/// A module of LLVM IR, of which a corpus is a list. Cloning is cheap.
///
/// ```
/// use eqsat_opt::{CostModel, Module, Options, Source};
///
/// let module = Module::load(Source::read("examples/two-targets.ll".as_ref())?)?;
/// let mut options = Options::default();
/// for (model, compare) in [("x86-64", "icmp ult i8"), ("arm", "icmp ult i32")] {
///     options.cost = CostModel::built_in(model);
///     assert!(module.optimize(&options)?.contains(compare));
/// }
/// # Ok::<(), anyhow::Error>(())
/// ```
#[derive(Clone)]
pub struct Module {
    path: PathBuf,
    /// As the last run has read it. None for a file that each run reads.
    loaded: Option<Arc<Mutex<Loaded>>>,
}

type Loaded = (Reading, Arc<Parsed>);

impl Module {
    /// Parses and checks all of a module, and keeps it. A run parses it again only if it has another triple, release
    /// of LLVM or assumption than the one before.
    ///
    /// # Errors
    ///
    /// A [`Diagnostic`](crate::Diagnostic) for the first mistake.
    pub fn load(source: impl Into<Arc<Source>>) -> anyhow::Result<Self> {
        let reading = Reading::default();
        let parsed = Parsed::whole(source.into(), &reading)?;
        Ok(Self {
            path: parsed.source().name().into(),
            loaded: Some(Arc::new(Mutex::new((reading, parsed)))),
        })
    }

    /// Each path that is no folder, and the `.ll` and `.bc` files below each that is. None of them is read yet: a run
    /// reads each when its turn comes, so the corpus need not fit into memory.
    ///
    /// # Errors
    ///
    /// A folder cannot be read, or there is no file.
    pub fn files(paths: &[PathBuf]) -> anyhow::Result<Vec<Self>> {
        Ok(corpus_files(paths)?.into_iter().map(|path| Self { path, loaded: None }).collect())
    }

    /// The same text as from [`optimize`](crate::optimize).
    ///
    /// # Errors
    ///
    /// Those of [`optimize`](crate::optimize), or it is a file that cannot be read.
    pub fn optimize(&self, options: &Options) -> anyhow::Result<String> {
        let parsed = self.parse(options)?;
        Ok(parsed.program().print(pipeline::Settings::new(parsed.program(), options).optimize_functions()?))
    }
}

impl AsRef<Path> for Module {
    fn as_ref(&self) -> &Path {
        &self.path
    }
}

impl Input for Module {
    fn parse(&self, options: &Options) -> anyhow::Result<Arc<Parsed>> {
        let Some(loaded) = &self.loaded else { return self.path.parse(options) };
        let (reading, parsed) = loaded.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let wanted = Reading::of(options);
        if reading == wanted {
            return Ok(parsed);
        }
        // The lock is not held meanwhile: a thread that waits for parallel work may take up another run of this module.
        let parsed = Parsed::whole(parsed.borrow_owner().clone(), &wanted)?;
        *loaded.lock().unwrap_or_else(PoisonError::into_inner) = (wanted, parsed.clone());
        Ok(parsed)
    }
}
