//! `eqsat_opt._native`: the library's public functions for the Python package. `_native.pyi` has their types.
//!
//! Records cross as the JSON that the commands write.

mod inputs;
mod options;
mod runs;
mod workers;

use pyo3::exceptions::PyImportError;
use pyo3::prelude::*;

#[pymodule]
mod _native {
    #[pymodule_export]
    use super::inputs::{Module, Source, read_rule_files};
    #[pymodule_export]
    use super::options::{CostModel, Options, RuleSet};
    #[pymodule_export]
    use super::runs::{compare, equal, find, inspect, optimize, prove};
    use super::*;

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        if cfg!(panic = "abort") {
            return Err(PyImportError::new_err(
                "Ctrl-C would end the interpreter; build with pip or maturin",
            ));
        }
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
