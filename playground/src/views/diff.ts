// Each function before and after. A line that has changed opens to its steps.

import { byId, element, note } from "../dom";
import type { DiffLine, Findings } from "../protocol";

/** More lines would make the page slow to follow an edit. */
const MAX_LINES = 3000;

export function showDiff({ diffs, statistics }: Findings, askAbout: (rule: string) => void): void {
  const parts: HTMLElement[] = [];
  let room = MAX_LINES;
  for (const [index, { name, lines }] of diffs.entries()) {
    const { cost_before = 0, cost_after = 0, left_alone = false } = statistics.functions[index] ?? {};
    parts.push(element("h3", {}, `@${name}: cost ${cost_before} → ${cost_after}`));
    if (left_alone) {
      parts.push(note("It stays as it was, since its gain is below the cost model's margin."));
    }
    parts.push(
      element("div", { className: "lines" }, ...lines.slice(0, room).map((line) => row(line, askAbout))),
    );
    room -= lines.length;
    if (room < 0) {
      parts.push(note(`The diff ends after ${MAX_LINES} lines. The view “Output” has the whole module.`));
      break;
    }
  }
  byId("diff-view").replaceChildren(...(parts.length > 0 ? parts : [note("The IR defines no function.")]));
}

function row(
  { text, is_in_input, is_in_output, steps }: DiffLine,
  askAbout: (rule: string) => void,
): HTMLElement {
  if (is_in_input && is_in_output) {
    return element("div", { className: "line" }, `  ${text}`);
  }
  const [className, sign] = is_in_output ? ["added", "+"] : ["removed", "-"];
  const details = element(
    "details",
    {},
    element("summary", { className: `line ${className}` }, `${sign} ${text}`),
  );
  const open = (): void => {
    const buttons = (steps?.rules ?? []).map((rule) =>
      element("button", { onclick: () => askAbout(rule) }, rule),
    );
    const told = steps?.text ?? "No rule changed this line. It was moved or unused, or a pass changed it.";
    details.append(element("div", { className: "steps" }, element("pre", {}, told), ...buttons));
  };
  details.addEventListener("toggle", open, { once: true });
  return details;
}
