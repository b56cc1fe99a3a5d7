// What each rule did, and why one of them did or did not fire.

import { byId, element } from "../dom";
import type { Findings } from "../protocol";
import type { State } from "../state";
import { optimizer } from "../workers";

export async function showRules(
  { statistics }: Findings,
  state: State,
  askAbout: (rule: string) => void,
): Promise<void> {
  const rules = statistics.rules.toSorted((first, second) => second.used - first.used);
  const rows = rules.map(({ name, matches, used, saved }) =>
    element(
      "tr",
      {},
      element("td", {}, element("button", { className: "link", onclick: () => askAbout(name) }, name)),
      ...[matches, used, saved].map((count) => element("td", {}, String(count))),
    ),
  );
  byId("rule-rows").replaceChildren(...rows);

  const answer = byId("why-not");
  answer.hidden = state.rule === "";
  if (!answer.hidden) {
    const { findings, problems } = await optimizer.call((calls) =>
      calls.inspect(state, { whyNot: state.rule }),
    );
    answer.textContent = findings?.answers ?? problems.at(-1)?.message ?? "";
  }
}
