// All that the page shows follows from one state, which the address holds.

import lz from "lz-string";
import type { Settings } from "./protocol";

export interface State extends Settings {
  view: string;
  /** The rule that the view "rules" explains. */
  rule: string;
  /** The function and the step that the view "egraph" shows. A step beyond the last is the last. */
  function: string;
  step: number;
}

export const BLANK: State = {
  ir: "",
  rules: "",
  cost: "",
  target: "",
  schedule: "eager",
  hasBuiltInRules: true,
  skipsRuleCheck: false,
  disabled: "",
  view: "diff",
  rule: "",
  function: "",
  step: Number.MAX_SAFE_INTEGER,
};

export function toFragment(state: Partial<State>): string {
  return `#${lz.compressToEncodedURIComponent(JSON.stringify(state))}`;
}

/** Null for a link that is damaged. What a link lacks, or has in another type, is as in the blank state. */
export function fromFragment(fragment: string): State | null {
  try {
    const read = JSON.parse(lz.decompressFromEncodedURIComponent(fragment.slice(1))) as Record<
      string,
      unknown
    >;
    const entries = Object.entries(BLANK).map(([key, blank]): [string, unknown] => [
      key,
      typeof read[key] === typeof blank ? read[key] : blank,
    ]);
    return { ...BLANK, ...Object.fromEntries(entries) };
  } catch {
    return null;
  }
}

const RETRY_MS = 1000;
let retry: number | undefined;

/** Puts the state into the address, so that a reload finds it. */
export function remember(state: State): void {
  clearTimeout(retry);
  try {
    history.replaceState(null, "", toFragment(state));
  } catch {
    // Browsers limit how often the address may change.
    retry = window.setTimeout(() => remember(state), RETRY_MS);
  }
}
