// Prints how long a user waits, and how much is downloaded. It judges nothing.

import { readFileSync, readdirSync } from "node:fs";
import { gzipSync } from "node:zlib";
import { test } from "@playwright/test";
import { editor, irOf, open, settle } from "../tests/page";

const LOADS = 7;
const EDITS = 31;

function summary(milliseconds: number[]): string {
  const sorted = milliseconds.toSorted((first, second) => first - second).map(Math.round);
  return `median ${sorted[sorted.length >> 1]} ms, worst ${sorted.at(-1)} ms`;
}

/** Runs in the page. Notes when the results were last brought up to date, and when the last key was pressed. */
function watchPage(): void {
  addEventListener("keydown", () => performance.mark("key"), true);
  new MutationObserver(() => {
    if (document.getElementById("results")?.ariaBusy === "false") {
      performance.mark("shown");
    }
  }).observe(document, { subtree: true, attributeFilter: ["aria-busy"] });
}

function timeOf(mark: string): number {
  return performance.getEntriesByName(mark).at(-1)?.startTime ?? NaN;
}

test("first result", async ({ browser }) => {
  const times: number[] = [];
  for (let load = 0; load < LOADS; load += 1) {
    // A new context has an empty cache.
    const context = await browser.newContext();
    const page = await context.newPage();
    await page.addInitScript(watchPage);
    await page.goto("./");
    await settle(page);
    times.push(await page.evaluate(timeOf, "shown"));
    await context.close();
  }
  console.log(`first result: ${summary(times)}`);
});

test("edit", async ({ page }) => {
  const operations = ["add", "xor", "mul", "and", "sub", "or", "shl"];
  const body = Array.from({ length: 48 }, (_, index) => {
    const operand = index % 3 === 0 ? `%v${index >> 1}` : index % 3 === 1 ? "%y" : String((index % 29) + 1);
    return `%v${index + 1} = ${operations[index % operations.length]} i32 %v${index}, ${operand}`;
  });
  await page.addInitScript(watchPage);
  await open(page, { ir: irOf("%v0 = add i32 %x, 10", ...body, "%r = add i32 %v48, %x") });
  await editor(page, "LLVM IR").getByText("%v0").first().click();
  await page.keyboard.press("End");
  const times: number[] = [];
  for (let edit = 0; edit < EDITS; edit += 1) {
    await page.keyboard.press(edit % 2 === 0 ? String(edit % 10) : "Backspace");
    await settle(page);
    times.push((await page.evaluate(timeOf, "shown")) - (await page.evaluate(timeOf, "key")));
  }
  console.log(`edit to 50 instructions: ${summary(times)}`);
});

test("downloads", () => {
  const assets = new URL("../dist/assets/", import.meta.url);
  for (const name of readdirSync(assets)) {
    console.log(
      `${name}: ${(gzipSync(readFileSync(new URL(name, assets))).length / 1e6).toFixed(2)} MB with gzip`,
    );
  }
});
