"""`prove`, `equal`, `find` and `compare` agree with their commands."""

import doctest
import json
import re
import textwrap
from dataclasses import asdict
from pathlib import Path
from xml.etree import ElementTree

import pandas
import pytest
from support import BAD, CHECKOUT, CORPUS, EXAMPLES, SUM, command, in_new_interpreter

from eqsat_opt import Corpus, Error, RuleSet, compare, equal, find, prove

PAIR = """
define i8 @src(i8 %x, i8 %y) {
  %both = xor i8 %x, %y
  %r = xor i8 %both, %y
  ret i8 %r
}
define i8 @tgt(i8 %x, i8 %y) {
  ret i8 %x
}
"""


def test_prove_gives_verdicts_and_counterexamples() -> None:
    proofs = prove("rule same: (and x x) => x\nrule zero: (and x x) => 0")
    frame = pandas.DataFrame(proofs.rows)[["name", "place", "status", "is_proved", "is_refuted"]]
    assert frame.values.tolist() == [
        ["same", "<text>:1", "proved", True, False],
        ["zero", "<text>:2", "wrong", False, True],
    ]
    assert "counterexample" in proofs.rows[1].report
    assert not proofs
    assert prove(textwrap.indent(PAIR, "    "))
    file = EXAMPLES / "experiment.rules"
    assert command("prove", file, "--only", "*-or") == f"{prove(file, only='*-or')}\n1 proved\n"
    assert [row.name for row in prove(only="narrow-add").rows] == ["narrow-add"]


def test_prove_raises_where_there_is_no_verdict() -> None:
    with pytest.raises(Error, match="no rule to prove"):
        prove([])
    with pytest.raises(Error, match="cannot find the SMT solver"):
        prove(PAIR, solver="no-such-solver")
    with pytest.raises(Error) as raised:
        prove("\n\nrule broken: (and x x) => y")
    assert raised.value.line == 3


def test_equal_gives_the_steps_of_each_pair() -> None:
    other = PAIR.replace("@src", "@src_2").replace("@tgt", "@tgt_2").replace("ret i8 %x", "ret i8 %y")
    answers = equal(PAIR + other)
    assert f"{answers}\n" == command("equal", "-", text=PAIR + other)
    frame = pandas.DataFrame(answers.rows)
    assert frame[["source", "joined"]].values.tolist() == [["src", True], ["src_2", False]]
    assert not answers

    own = equal(PAIR, rules=RuleSet("rule undo: (xor (xor x y) y) => x", built_in=False))
    assert own
    assert own.rows[0].steps == ["undo"]
    assert not equal(PAIR, rules=RuleSet(built_in=False))
    assert equal("(xor (xor x y) y)", "x")
    assert not equal("(xor (xor x y) y)", "y")


def test_find_lists_the_sites() -> None:
    pattern = "(and x C)"
    sites = json.loads(command("find", pattern, CORPUS, "--json", "-"))["sites"]
    assert sites
    for corpus in CORPUS, Corpus(CORPUS), sorted(CORPUS.glob("*.ll")):
        rows = [asdict(row) for row in find(pattern, corpus).rows]
        assert rows == [{name: site.get(name) for name in rows[0]} for site in sites]
    assert find(pattern, CORPUS).report == command("find", pattern, CORPUS)
    frame = pandas.DataFrame(find(PAIR, [SUM, PAIR]).rows)
    assert frame.values.tolist() == [["<text 2>", "src", "%r = xor i8 %both, %y", None, None]]
    assert [row.rule for row in find("  rule twice: (xor (xor x y) y) => x", PAIR).rows] == ["twice"]
    with pytest.raises(Error, match="in the pattern"):
        find("(ad x y)", SUM)


def test_a_bad_file_is_left_out_only_on_request(tmp_path: Path) -> None:
    (tmp_path / "bad.ll").write_text(BAD)
    (tmp_path / "good.ll").write_text(SUM)
    with pytest.raises(Error) as raised:
        find("(add x y)", tmp_path)
    assert raised.value.line == 2
    for result in find("(add x y)", tmp_path, keep_going=True), compare(tmp_path, keep_going=True):
        assert [Path(row.file).name for row in result.rows] == ["good.ll"]
        assert [Path(failure.file).name for failure in result.failures] == ["bad.ll"]


def test_compare_measures_what_the_command_does() -> None:
    file, flags = EXAMPLES / "bytes.ll", ["--cost", "size", "--baseline=--no-default-rules", "--llc"]
    comparison = compare(Corpus(file), cost="size", baseline={"rules": RuleSet(built_in=False)}, llc=True)
    assert comparison.report == command("compare", file, *flags)
    expected = json.loads(command("compare", file, *flags, "--json", "-"))
    assert comparison.total.bytes_changed == expected["total"]["bytes"]["changed"]
    assert comparison.total.cost_changed < comparison.total.cost_baseline
    assert [row.name for row in comparison.functions] == [row["name"] for row in expected["functions"]]
    for rows in comparison.rows, comparison.functions, comparison.rules:
        frame = pandas.DataFrame(rows)
        assert len(frame) > 0
        assert not frame.isna().any(axis=None)


def test_a_notebook_shows_a_comparison_as_its_page(capfd: pytest.CaptureFixture[str]) -> None:
    comparison = compare(SUM.replace("@sum", '@"<b>"'), baseline={"passes": []})
    page = ElementTree.fromstring(comparison._repr_html_() or "").attrib["srcdoc"]
    assert "&lt;b&gt;" in page
    assert "zext" in page
    assert comparison.total.bytes_changed is None
    assert compare(SUM, diffs=False)._repr_html_() is None
    assert capfd.readouterr() == ("", "")


def test_the_example_tunes_a_model_against_llc(tmp_path: Path) -> None:
    # Whether the product or the shifts come out depends on the weights, and llc makes different code of them.
    body = "%m = mul i32 %x, %y\n%n = mul i32 %x, %z\n%r = add i32 %m, %n\nret i32 %r"
    for name in "abc":
        text = f'target triple = "x86_64-linux"\ndefine i32 @{name}(i32 %x, i32 %y, i32 %z) {{\n{body}\n}}\n'
        (tmp_path / f"{name}.ll").write_text(text + SUM)
    printed = in_new_interpreter(CHECKOUT / "python/examples/tune_with_optuna.py", tmp_path, "--trials", "6")
    best = re.fullmatch(r"(\d+) bytes under (.*)\nKept aside, against x86-64-size: .* functions.*\n", printed)
    assert best, printed
    model = json.loads(best[2].replace("'", '"'))
    total = compare([tmp_path / "a.ll", tmp_path / "b.ll"], cost=model, baseline={"passes": []}, llc=True).total
    assert total.bytes_baseline
    assert int(best[1]) == total.bytes_changed
    assert int(best[1]) < total.bytes_baseline


def test_the_manual_shows_what_happens(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(CHECKOUT)
    page = (CHECKOUT / "docs/python.md").read_text().replace("```", "")
    examples = doctest.DocTestParser().get_doctest(page, {}, "python.md", None, None)
    outcome = doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE).run(examples)
    assert outcome.attempted > 10
    assert outcome.failed == 0
