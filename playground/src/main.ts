// Ties the controls to the state, and the state to the address and the results.

import { byId, element } from "./dom";
import { Editor } from "./editor";
import { EXAMPLES, FIRST_EXAMPLE } from "./examples";
import * as languages from "./languages";
import type { EditorName } from "./protocol";
import { Results } from "./results";
import { BLANK, type State, fromFragment, remember, toFragment } from "./state";
import { showDrawing } from "./views/egraph";
import { forgetProofs, prove } from "./views/prove";
import { Stopped, optimizer } from "./workers";

const TEXT_CONTROLS = ["target", "schedule", "disabled"] as const;
const CHECKBOXES = ["hasBuiltInRules", "skipsRuleCheck"] as const;

let state = BLANK;
/** The editors report the text that they are given, which is no edit. */
let isLoading = false;

function editor(name: EditorName, label: string, language: typeof languages.llvm, hint: string): Editor {
  const onEdit = (text: string): void => {
    if (!isLoading) {
      change({ [name]: text });
    }
  };
  return new Editor({ parent: byId(name), label, language, hint, onEdit });
}

const editors: Record<EditorName, Editor> = {
  ir: editor("ir", "LLVM IR", languages.llvm, "define i32 @f(i32 %x) { … }"),
  rules: editor(
    "rules",
    "Your rules",
    languages.rules,
    "None. For example:\nformat 2\nrule cancel: (sub (add x y) y) => x",
  ),
  cost: editor(
    "cost",
    "Cost model",
    languages.costModel,
    'That of the target. To count instructions:\nformat = 1\nextends = "size"',
  ),
};
const editorEntries = Object.entries(editors) as [EditorName, Editor][];
const views = [...document.querySelectorAll<HTMLInputElement>("input[name=view]")];

const results = new Results({
  state: () => state,
  askAbout,
  mark: (problems) =>
    editorEntries.forEach(([name, own]) => own.mark(problems.filter(({ editor }) => editor === name))),
});

function askAbout(rule: string): void {
  change({ view: "rules", rule });
  Object.assign(byId<HTMLInputElement>("rule-name"), { value: rule }).focus();
}

function change(changes: Partial<State>): void {
  state = { ...state, ...changes };
  remember(state);
  if ("rules" in changes) {
    forgetProofs();
  }
  if ("step" in changes) {
    return showDrawing(state);
  }
  showChosenView();
  results.update();
}

function showChosenView(): void {
  for (const radio of views) {
    radio.checked = radio.value === state.view;
    byId(`${radio.value}-view`).hidden = !radio.checked;
  }
}

function addTarget(triple: string): void {
  const select = byId<HTMLSelectElement>("target");
  if (![...select.options].some(({ value }) => value === triple)) {
    select.append(element("option", { value: triple }, triple));
  }
}

/** Shows the state that the address holds. */
function load(): void {
  const linked = location.hash === "" ? FIRST_EXAMPLE : fromFragment(location.hash);
  state = linked ?? {
    ...BLANK,
    ir: "; This link is damaged. Perhaps it was cut short when it was copied.\n",
  };
  if (!views.some(({ value }) => value === state.view)) {
    state = { ...state, view: BLANK.view };
  }
  isLoading = true;
  editorEntries.forEach(([name, own]) => own.setText(state[name]));
  isLoading = false;
  addTarget(state.target);
  TEXT_CONTROLS.forEach((name) => (byId<HTMLInputElement>(name).value = state[name]));
  CHECKBOXES.forEach((name) => (byId<HTMLInputElement>(name).checked = state[name]));
  byId<HTMLInputElement>("rule-name").value = state.rule;
  forgetProofs();
  showChosenView();
  results.update();
}

async function offerChoices(): Promise<void> {
  try {
    const { targets, rules } = await optimizer.call((calls) => calls.catalogue());
    targets.forEach(addTarget);
    byId("rule-names").replaceChildren(...rules.map((value) => element("option", { value })));
  } catch (error) {
    // Any other failure shows in the results.
    if (error instanceof Stopped) {
      await offerChoices();
    }
  }
}

function onInput(id: string, changes: (control: HTMLInputElement) => Partial<State>): void {
  byId(id).oninput = (event) => change(changes(event.target as HTMLInputElement));
}

TEXT_CONTROLS.forEach((name) => onInput(name, ({ value }) => ({ [name]: value })));
CHECKBOXES.forEach((name) => onInput(name, ({ checked }) => ({ [name]: checked })));
onInput("views", ({ value }) => ({ view: value }));
onInput("step", ({ valueAsNumber }) => ({ step: valueAsNumber }));
onInput("function", ({ value }) => ({ function: value, step: BLANK.step }));
byId("ask").onsubmit = (event) => {
  event.preventDefault();
  askAbout(byId<HTMLInputElement>("rule-name").value.trim());
};
byId("prove").onclick = () => void prove(state.rules);

const copy = byId("copy-link");
copy.onclick = async () => {
  remember(state);
  try {
    await navigator.clipboard.writeText(location.href);
    copy.textContent = "Copied";
  } catch {
    copy.textContent = "Copy the address above";
  }
};
copy.onblur = () => (copy.textContent = "Copy link");

// An example is a link, so the browser's Back button returns to what was there before.
byId("examples").append(
  ...EXAMPLES.map(({ title, state }) => element("a", { href: toFragment(state) }, title)),
);
addEventListener("hashchange", load);

void offerChoices();
load();
