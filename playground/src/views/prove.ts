// The verdict on each of the user's rules.

import { byId, element, messageOf, note } from "../dom";
import type { Proof } from "../protocol";
import { Stopped, prover } from "../workers";

const proofs = byId("proofs");
const [start, stop] = [byId<HTMLButtonElement>("prove"), byId("stop-proof")];
stop.onclick = () => prover.stop();

export async function prove(rules: string): Promise<void> {
  if (prover.isBusy) {
    return;
  } else if (rules.trim() === "") {
    return proofs.replaceChildren(note("Write a rule first, or load the example “Rule experiment”."));
  }
  proofs.replaceChildren(note("Proving. The first proof downloads z3."));
  stop.hidden = false;
  try {
    const { proofs: verdicts, obstacle } = await prover.call((calls) => calls.prove(rules));
    const caveat =
      obstacle === null ? [] : [note(`z3 cannot run here, so the rules were only tested. ${obstacle}`)];
    proofs.replaceChildren(...caveat, ...verdicts.map((proof) => verdict(proof, obstacle === null)));
  } catch (error) {
    proofs.replaceChildren(
      error instanceof Stopped ? "" : element("pre", { className: "error" }, messageOf(error)),
    );
  }
  if (document.activeElement === stop) {
    start.focus();
  }
  stop.hidden = true;
}

/** A verdict must not stand beside rules that it is not about. */
export function forgetProofs(): void {
  if (prover.isBusy) {
    prover.stop();
  }
  proofs.replaceChildren();
}

function verdict({ name, is_proved, is_refuted, report }: Proof, hasZ3: boolean): HTMLElement {
  const className = is_refuted ? "error" : is_proved ? "proved" : "warning";
  const text = hasZ3 || is_refuted ? report : "only tested; no counterexample was found";
  return element("pre", { className }, `${name}: ${text}`);
}
