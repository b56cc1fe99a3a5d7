"""`optimize` prints what the command does, whatever form its inputs have."""

import pickle
import shutil
import subprocess
from pathlib import Path
from types import MappingProxyType
from typing import Any
from xml.etree import ElementTree

import numpy
import pandas
import pytest
from support import BAD, CORPUS, EXAMPLES, SUM, command

import eqsat_opt
from eqsat_opt import Corpus, Error, Module, Options, RuleSet, optimize

TWO_TARGETS = EXAMPLES / "two-targets.ll"
DOUBLE = "define i32 @f(i32 %x) {\n  %y = mul i32 %x, 2\n  ret i32 %y\n}\n"

OPTIONS: list[tuple[Options, str]] = [
    ({}, ""),
    ({"cost": "size"}, "--cost size"),
    ({"cost": "arm"}, "--cost arm"),
    ({"triple": "thumbv7m-none-eabi"}, "--mtriple thumbv7m-none-eabi"),
    ({"triple": "thumb-none-eabi", "mcpu": "cortex-m0"}, "--mtriple thumb-none-eabi --mcpu cortex-m0"),
    ({"triple": "riscv32", "mattr": "+m,+zbb"}, "--mtriple riscv32 --mattr +m,+zbb"),
    ({"passes": []}, "--passes none"),
    ({"passes": ["simplify-cfg", "saturate"]}, "--passes simplify-cfg,saturate"),
    ({"extract": "random", "seed": 7}, "--extract random --seed 7"),
    ({"schedule": "fixpoint", "budgets": {"base_nodes": 50}}, "--schedule fixpoint --base-nodes 50"),
    ({"budgets": {"rounds": 0}}, "--rounds 0"),
    ({"assume_noundef": True, "llvm_version": 15}, "--assume-noundef --llvm-version 15"),
    ({"rules": RuleSet(built_in=False)}, "--no-default-rules"),
    ({"rules": RuleSet(disable="narrow-*")}, "--disable narrow-*"),
]


def test_text_paths_and_loaded_modules_give_what_the_command_prints() -> None:
    text = TWO_TARGETS.read_text() + SUM
    loaded = Module(text)
    for options, flags in OPTIONS:
        printed = command(*flags.split(), text=text)
        assert optimize(text, **options).text == printed, flags
        assert optimize(loaded, **options).text == printed, flags
    printed = command(TWO_TARGETS)
    for form in TWO_TARGETS, str(TWO_TARGETS), TWO_TARGETS.read_bytes(), "\ufeff" + TWO_TARGETS.read_text():
        assert optimize(form).text == printed
    assert optimize("").text.strip() == ""


def test_bitcode_is_read(tmp_path: Path) -> None:
    subprocess.run(["llvm-as-22", "-o", tmp_path / "sum.bc"], input=SUM, text=True, check=True)
    assert "add i8 %a, %b" in optimize(tmp_path / "sum.bc").text


def test_a_model_can_change_between_runs(tmp_path: Path) -> None:
    model: dict[str, Any] = {"extends": "size", "operations": {"mul": 9}}
    assert "mul" not in optimize(DOUBLE, cost=model).text
    model["operations"] = MappingProxyType({"mul": {"i32": numpy.float32(0.5)}, "shl": numpy.int64(3)})
    assert "mul" in optimize(DOUBLE, cost=model).text

    file = tmp_path / "model.toml"
    for price, keeps_mul in (9, False), (0.5, True):
        file.write_text(f"[operations]\nmul = {price}\n")
        assert ("mul" in optimize(DOUBLE, cost=file).text) == keeps_mul
        assert ("mul" in optimize(DOUBLE, cost=str(file)).text) == keeps_mul


def test_a_corpus_and_a_rule_set_need_their_files_no_longer(tmp_path: Path) -> None:
    folder = shutil.copytree(CORPUS, tmp_path / "corpus")
    file = shutil.copy(EXAMPLES / "experiment.rules", folder)
    corpus, rules = Corpus(folder), RuleSet(file, built_in=False)
    printed = [command(module.name, "--no-default-rules", "--rules", file) for module in corpus]
    shutil.rmtree(folder)
    assert rules.names == ["eager-and", "eager-or"]
    assert len(corpus) >= 3
    assert [optimize(module, rules=rules).text for module in corpus] == printed


def test_rules_are_text_too_and_are_checked() -> None:
    wrong = "\nrule halve: (mul x 2) => x"
    with pytest.raises(Error, match="`halve` is wrong") as raised:
        optimize(DOUBLE, rules=wrong)
    assert raised.value.line == 2
    assert "ret i32 %x" in optimize(DOUBLE, rules=RuleSet(wrong, check=False)).text
    with pytest.warns(eqsat_opt.RuleWarning, match="replaces the built-in rule"):
        RuleSet("rule narrow-add: (and x x) => x")


def test_rules_that_assume_noundef_say_so_in_the_output() -> None:
    rules = RuleSet("rule thaw: (freeze x) => x", assume_noundef=True)
    assert optimize(SUM, rules=rules).text.startswith("; Optimized on the assumption")


def test_rows_are_the_statistics() -> None:
    result = optimize(SUM, cost="size")
    frame = pandas.DataFrame(result.rows)
    assert frame[["name", "cost_before", "cost_after"]].values.tolist() == [["sum", 5, 2]]
    assert pandas.DataFrame(result.rules).set_index("name").loc["narrow-add", "used"] == 1
    assert "by narrow-add" in result.explain()
    assert "@sum: %sum = trunc i32 %wide to i8" in result.why_not("narrow-mul")


def test_a_notebook_shows_a_diff_and_a_picture_in_which_names_stay_text() -> None:
    result = optimize(DOUBLE.replace("mul", "sdiv") + SUM.replace("%wide", '%"<script>&"'), cost="size")
    assert "\n+  %sum = add i8 %a, %b\n" in result.diff
    assert "sdiv" not in result.diff
    shown = ElementTree.fromstring(result._repr_html_())
    assert [line.text for line in shown] == result.diff.splitlines()
    assert len({line.get("style") for line in shown}) == 4

    picture = ElementTree.fromstring(result.egraph("sum")._repr_svg_() or "")
    labels = [label.text or "" for label in picture.findall(".//{*}text")]
    assert any('%"<script>&" = add i32' in label for label in labels)
    assert any("add i8" in label for label in labels)
    assert result.egraph().function == "f"
    assert result.egraphs("sum")[0].nodes < result.egraph("sum").nodes


def test_a_picture_says_what_it_needs(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Error, match="Graphviz"):
        optimize(SUM).egraph().svg()


def test_a_mistake_is_raised_with_its_place(tmp_path: Path) -> None:
    file = tmp_path / "bad.ll"
    file.write_text(BAD)
    for load in optimize, Module, Corpus, eqsat_opt.equal, eqsat_opt.compare:
        for form, name in (BAD, "<text>"), (file, str(file)):
            with pytest.raises(Error, match="has the type `i32`, not `i8`") as raised:
                load(form)
            error = pickle.loads(pickle.dumps(raised.value))
            assert (error.file, error.line, error.column) == (name, 2, 15)


def endless() -> dict[str, Any]:
    model: dict[str, Any] = {}
    model["operations"] = model
    return model


@pytest.mark.parametrize(
    ("module", "options", "kind", "message"),
    [
        ("missing.ll", {}, Error, "cannot read missing.ll"),
        ("nonsense", {}, Error, "<text>:1:1"),
        ("\n; \ud800", {}, Error, "<text>:2:3: this is not UTF-8"),
        (b"\x7fELF", {}, Error, "an object file"),
        (7, {}, TypeError, "expected text or a path"),
        (SUM, {"costs": "size"}, TypeError, "`costs` is none of"),
        (SUM, {"cost": "sizes"}, Error, "is no file, and none of"),
        (SUM, {"cost": 3}, TypeError, "a name, a path or a dict"),
        (SUM, {"cost": {"operations": {"mull": 1}}}, Error, "unknown operation `mull`\nmull = 1"),
        (SUM, {"cost": {"operations": {"mul": -1}}}, Error, "is negative\nmul = -1"),
        (SUM, {"cost": {"operations": {"mul": float("nan")}}}, Error, "no cost model"),
        (SUM, {"cost": endless()}, ValueError, "Circular"),
        (SUM, {"rules": "rule a: (add x 0) => x\nrule b: (ad x 0) => x"}, Error, "<text>:2:"),
        (SUM, {"passes": ["inline"]}, Error, "the pass `inline` is none of"),
        (SUM, {"schedule": "lazy"}, Error, "none of eager, fixpoint"),
        (SUM, {"budgets": {"nodes": 1}}, Error, "no budget `nodes`"),
        (SUM, {"budgets": {"rule_depth": 256}}, Error, "under 256"),
        (SUM, {"seed": -1}, OverflowError, None),
        (SUM, {"llvm_version": 3}, Error, "7 or later"),
    ],
    ids=lambda value: str(value)[:30] if isinstance(value, dict) else "",
)
def test_bad_input_is_refused(module: Any, options: Any, kind: type[Exception], message: str | None) -> None:
    with pytest.raises(kind, match=message):
        optimize(module, **options)
