// What the tests and the benchmark do on the page, in a user's terms.

import { type Locator, type Page, expect } from "@playwright/test";
import { type State, toFragment } from "../src/state";

export async function open(page: Page, state: Partial<State>): Promise<void> {
  await page.goto(`./${toFragment(state)}`);
  await settle(page);
}

export async function loadExample(page: Page, title: string): Promise<void> {
  await page.getByRole("link", { name: title }).click();
  await settle(page);
}

/** Waits until the results are those of what the editors hold. */
export async function settle(page: Page): Promise<void> {
  await expect(page.locator("#results")).toHaveAttribute("aria-busy", "false");
}

export function editor(page: Page, name: "LLVM IR" | "Your rules" | "Cost model" | "Output"): Locator {
  return page.getByRole("textbox", { name, exact: true });
}

export async function showView(page: Page, name: string): Promise<void> {
  await page.locator("#views").getByText(name, { exact: true }).click();
  await settle(page);
}

export function status(page: Page): Locator {
  return page.locator("#status");
}

/** A function of `%x` and `%y` that returns `%r`. */
export function irOf(...instructions: string[]): string {
  return [
    "define i32 @f(i32 %x, i32 %y) {",
    ...instructions.map((line) => `  ${line}`),
    "  ret i32 %r",
    "}",
    "",
  ].join("\n");
}
