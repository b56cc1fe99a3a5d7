// Keeps the results up to date with the state, one run at a time.

import { byId, element, messageOf } from "./dom";
import { Editor } from "./editor";
import { llvm } from "./languages";
import type { Findings, Problem } from "./protocol";
import type { State } from "./state";
import { showDiff } from "./views/diff";
import { loadDrawings, showDrawing } from "./views/egraph";
import { showExport } from "./views/export";
import { showRules } from "./views/rules";
import { Stopped, optimizer } from "./workers";

/** A run that takes longer can be stopped, and an edit stops it. */
const PATIENCE_MS = 1000;

export interface Page {
  state(): State;
  askAbout: (rule: string) => void;
  mark(problems: Problem[]): void;
}

export class Results {
  readonly #output = new Editor({ parent: byId("text-view"), label: "Output", language: llvm });
  #isRunning = false;
  #isSlow = false;
  #isStale = false;

  constructor(private readonly page: Page) {
    byId("stop").onclick = () => optimizer.stop();
    byId("run").onclick = () => this.update();
  }

  update(): void {
    this.#isStale = true;
    if (this.#isSlow) {
      optimizer.stop();
    } else if (!this.#isRunning) {
      void this.#runWhileStale();
    }
  }

  async #runWhileStale(): Promise<void> {
    this.#isRunning = true;
    byId("results").ariaBusy = "true";
    while (this.#isStale) {
      this.#isStale = false;
      byId("run").hidden = true;
      const timer = setTimeout(() => this.#noteSlowRun(), PATIENCE_MS);
      try {
        await this.#run(this.page.state());
      } catch (error) {
        const cause = error instanceof Stopped ? "Stopped." : `The optimizer has failed: ${messageOf(error)}`;
        this.#showStatus(cause, false);
        byId("run").hidden = false;
      }
      clearTimeout(timer);
      this.#isSlow = false;
      byId("stop").hidden = true;
    }
    byId("results").ariaBusy = "false";
    this.#isRunning = false;
  }

  #noteSlowRun(): void {
    this.#isSlow = true;
    this.#showStatus("Running…", false);
    byId("stop").hidden = false;
    if (this.#isStale) {
      optimizer.stop();
    }
  }

  async #run(state: State): Promise<void> {
    const { findings, problems } = await optimizer.call((calls) =>
      calls.inspect(state, { diff: state.view === "diff" }),
    );
    // The lines of the problems would be those of an older text.
    if (this.#isStale) {
      return;
    }
    this.page.mark(problems);
    const lines = problems.map(({ message, isWarning }) =>
      element("pre", { className: isWarning ? "warning" : "error" }, message),
    );
    byId("problems").replaceChildren(...lines);
    if (state.view === "export") {
      await showExport(state.rules);
    } else if (findings !== null) {
      await this.#showView(findings, state);
    }
    this.#showStatus(findings === null ? "There is a mistake." : summary(findings), findings !== null);
  }

  async #showView(findings: Findings, state: State): Promise<void> {
    switch (state.view) {
      case "diff":
        return showDiff(findings, this.page.askAbout);
      case "text":
        return this.#output.setText(findings.output);
      case "rules":
        return showRules(findings, state, this.page.askAbout);
      case "egraph":
        await loadDrawings(state);
        return showDrawing(this.page.state());
    }
  }

  /** Results that are not those of the current state stay in view, but are dimmed. */
  #showStatus(text: string, isCurrent: boolean): void {
    byId("status").textContent = text;
    byId("results").classList.toggle("outdated", !isCurrent);
  }
}

function summary({ statistics: { functions, cost_model } }: Findings): string {
  const total = (key: "cost_before" | "cost_after"): number =>
    Number(functions.reduce((sum, own) => sum + own[key], 0).toFixed(2));
  return `Cost ${total("cost_before")} → ${total("cost_after")} under ${cost_model}`;
}
