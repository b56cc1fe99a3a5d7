// The user's rules as the files of a pull request to LLVM.

import { strToU8, zipSync } from "fflate";
import { byId, element, messageOf, note } from "../dom";
import type { Export } from "../protocol";
import { Stopped, optimizer } from "../workers";

export async function showExport(rules: string): Promise<void> {
  const view = byId("export-view");
  if (rules.trim() === "") {
    return view.replaceChildren(note("Write a rule first, or load the example “Rule experiment”."));
  }
  try {
    const { files, refusals } = await optimizer.call((calls) => calls.export(rules));
    view.replaceChildren(
      ...refusals.map((refusal) => element("pre", { className: "warning" }, refusal)),
      element(
        "button",
        { onclick: () => download(files), hidden: files.length === 0 },
        "Download as a zip file",
      ),
      ...files.map(({ name, text }) =>
        element("details", {}, element("summary", {}, name), element("pre", {}, text)),
      ),
    );
  } catch (error) {
    if (error instanceof Stopped) {
      throw error;
    }
    view.replaceChildren(element("pre", { className: "error" }, messageOf(error)));
  }
}

function download(files: Export["files"]): void {
  const archive = zipSync(Object.fromEntries(files.map(({ name, text }) => [name, strToU8(text)])));
  const href = URL.createObjectURL(new Blob([new Uint8Array(archive)], { type: "application/zip" }));
  element("a", { href, download: "folds.zip" }).click();
  URL.revokeObjectURL(href);
}
