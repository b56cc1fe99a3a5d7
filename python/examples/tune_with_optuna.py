"""Searches with Optuna for the cost model under which `llc` emits the fewest bytes for a corpus.

    python tune_with_optuna.py corpus/ir --trials 50

Every third module is kept aside, and the best model is judged on those.
"""

import argparse
import tempfile
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import optuna

import eqsat_opt

OPERATIONS = ["add", "and", "shl", "mul", "select", "zext", "sext"]


def model_of(base: str, weights: Mapping[str, float]) -> dict[str, Any]:
    return {"extends": base, "operations": dict(weights)}


def search(modules: Sequence[eqsat_opt.Module], base: str, trials: int) -> optuna.Study:
    # Most functions come out the same under many models, so most of llc's work can be reused.
    with tempfile.TemporaryDirectory() as cache:

        def size(trial: optuna.Trial) -> int:
            weights = {name: trial.suggest_float(name, 0.5, 20, log=True) for name in OPERATIONS}
            model = model_of(base, weights)
            comparison = eqsat_opt.compare(
                modules, cost=model, baseline={"cost": base}, llc=True, llc_cache=cache, diffs=False
            )
            assert comparison.total.bytes_changed is not None
            return comparison.total.bytes_changed

        study = optuna.create_study(direction="minimize", sampler=optuna.samplers.TPESampler(seed=0))
        study.optimize(size, n_trials=trials)
    return study


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="modules, or folders with .ll and .bc files")
    parser.add_argument("--base", default="x86-64-size", help="the built-in model to start from")
    parser.add_argument("--trials", type=int, default=50)
    arguments = parser.parse_args()

    corpus = eqsat_opt.Corpus(arguments.paths)
    if len(corpus) < 3:
        parser.error("the corpus needs at least three modules")
    kept_aside = corpus[2::3]
    study = search([module for module in corpus if module not in kept_aside], arguments.base, arguments.trials)
    best = model_of(arguments.base, study.best_params)
    print(f"{study.best_value:.0f} bytes under {best}")
    verdict = eqsat_opt.compare(kept_aside, cost=best, baseline={"cost": arguments.base}, llc=True).verdict
    print(f"Kept aside, against {arguments.base}: {verdict}")


if __name__ == "__main__":
    main()
