"""An equality-saturation optimizer for LLVM IR.

`optimize`, `prove`, `equal`, `find` and `compare` do what the commands of `eqsat-opt` do. They take text or paths,
and each result has `rows` that `pandas.DataFrame` reads.
"""

from ._compare import ChangeRow, Comparison, FileRow, RuleChangeRow, Totals, compare
from ._errors import Error, Failure, RuleWarning
from ._find import Sightings, Site, find
from ._inputs import Corpus, Module, RuleSet
from ._native import __version__
from ._optimize import EGraph, FunctionRow, Optimized, RuleRow, optimize
from ._options import COST_MODELS, Budgets, Options
from ._prove import Joining, Joinings, Proof, Proofs, equal, prove

__all__ = [
    "COST_MODELS",
    "Budgets",
    "ChangeRow",
    "Comparison",
    "Corpus",
    "EGraph",
    "Error",
    "Failure",
    "FileRow",
    "FunctionRow",
    "Joining",
    "Joinings",
    "Module",
    "Optimized",
    "Options",
    "Proof",
    "Proofs",
    "RuleChangeRow",
    "RuleRow",
    "RuleSet",
    "RuleWarning",
    "Sightings",
    "Site",
    "Totals",
    "__version__",
    "compare",
    "equal",
    "find",
    "optimize",
    "prove",
]
