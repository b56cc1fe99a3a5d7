//! Texts and modules.

use std::path::PathBuf;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::pybacked::PyBackedBytes;

use crate::workers::{is_one_short_function, raise, run, run_optimizer};

#[pyclass(frozen, from_py_object, module = "eqsat_opt._native")]
#[derive(Clone)]
pub struct Source(pub Arc<eqsat_opt::Source>);

impl Source {
    pub fn to_owned(&self) -> eqsat_opt::Source {
        (*self.0).clone()
    }
}

#[pymethods]
impl Source {
    #[new]
    fn new(name: String, data: PyBackedBytes) -> PyResult<Self> {
        Ok(Self(eqsat_opt::Source::from_bytes(name, &data).map_err(raise)?.into()))
    }

    #[staticmethod]
    fn read(py: Python<'_>, path: PathBuf, llvm_version: Option<u32>) -> PyResult<Self> {
        run(py, move || Ok(Self(eqsat_opt::Source::read_for(&path, llvm_version)?.into())))
    }

    #[staticmethod]
    fn of_terms(py: Python<'_>, start: String, goal: String) -> PyResult<Self> {
        run(py, move || Ok(Self(eqsat_opt::pair_of_terms(&start, &goal)?.into())))
    }

    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn text(&self) -> &str {
        self.0.text()
    }
}

#[pyfunction]
pub fn read_rule_files(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Vec<Source>> {
    run(py, move || {
        Ok(eqsat_opt::read_rule_files(&paths)?.into_iter().map(|file| Source(file.into())).collect())
    })
}

#[pyclass(frozen, from_py_object, module = "eqsat_opt._native")]
#[derive(Clone)]
pub struct Module {
    pub inner: eqsat_opt::Module,
    is_short: bool,
}

#[pymethods]
impl Module {
    #[new]
    fn new(py: Python<'_>, source: Source) -> PyResult<Self> {
        let is_short = is_one_short_function(source.0.text());
        run(py, move || Ok(Self { inner: eqsat_opt::Module::load(source.0)?, is_short }))
    }

    #[staticmethod]
    fn files(py: Python<'_>, paths: Vec<PathBuf>) -> PyResult<Vec<Self>> {
        let files = run(py, move || eqsat_opt::Module::files(&paths))?;
        Ok(files.into_iter().map(|inner| Self { inner, is_short: false }).collect())
    }

    #[getter]
    fn path(&self) -> PathBuf {
        self.inner.as_ref().to_owned()
    }

    fn optimize(&self, py: Python<'_>, options: crate::options::Options) -> PyResult<String> {
        let (module, settings) = (self.inner.clone(), options.0.clone());
        run_optimizer(py, self.is_short, &options.0, move || module.optimize(&settings))
    }
}
