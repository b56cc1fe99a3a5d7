import { expect, test } from "@playwright/test";
import { editor, irOf, loadExample, open, settle, showView, status } from "./page";

const CANCELS = irOf("%sum = add i32 %x, %y", "%r = sub i32 %sum, %y");

test("the diff and the cost follow the edits", async ({ page }) => {
  await open(page, { ir: irOf("%r = add i32 %x, %y") });
  await expect(page.locator(".removed")).toHaveCount(0);
  await editor(page, "LLVM IR").fill(CANCELS);
  await expect(page.locator(".added")).toHaveText(["+   ret i32 %x"]);
  const [, before, after] = /Cost ([\d.]+) → ([\d.]+)/.exec(await status(page).innerText()) ?? [];
  expect(Number(before) - Number(after)).toBe(2);
});

test("each example shows what it is about", async ({ page }) => {
  await page.goto("./");
  const examples: [title: string, kind: string, text: string][] = [
    ["Narrowing", ".added", "add i8"],
    ["Promotion", ".added", "icmp ult i32"],
    ["Constant copy", ".removed", "alloca"],
    ["Address spaces", ".added", "addrspace("],
    ["State machine", ".removed", "select"],
    ["Loop", ".removed", "llvm.trap"],
    ["Rule experiment", ".added", "and i32 %x, 15"],
  ];
  await expect(page.locator("#examples a")).toHaveCount(examples.length);
  for (const [title, kind, text] of examples) {
    await loadExample(page, title);
    await expect(page.locator(kind, { hasText: text }).first(), title).toBeVisible();
    await expect(page.locator("#problems"), title).toBeEmpty();
  }
});

test("a mistake is marked at its line in the editor that has it", async ({ page }) => {
  const mistakes = [
    { id: "ir", state: { ir: irOf("%r = add i32 %x, %nothing") }, line: "%nothing" },
    { id: "rules", state: { rules: "format 2\n\nrule r: (ad x 0) => x\n" }, line: "(ad x 0)" },
    { id: "rules", state: { rules: "format 2\n\nrule wrong: (add x y) => x\n" }, line: "rule wrong" },
    { id: "cost", state: { cost: 'format = 1\nextends = "size"\nnonsense = 3\n' }, line: "nonsense" },
  ];
  for (const { id, state, line } of mistakes) {
    await open(page, { ir: CANCELS, ...state });
    await expect(page.locator(`#${id} .cm-line`, { has: page.locator(".cm-lintRange-error") })).toContainText(
      line,
    );
    await expect(page.locator(".cm-lint-marker-error")).toHaveCount(1);
    await expect(status(page)).toHaveText("There is a mistake.");
  }
  await editor(page, "Cost model").fill("");
  await expect(page.locator(".cm-lint-marker-error")).toHaveCount(0);
});

test("the target, the cost model, the schedule and the built-in rules can be switched", async ({ page }) => {
  await open(page, { ir: irOf("%both = and i32 %x, %y", "%r = or i32 %both, %x") });
  await expect(page.locator(".added")).toContainText("ret i32 %x");
  await page.getByLabel("Built-in rules").uncheck();
  await expect(page.locator(".added")).toHaveCount(0);

  const target = page.getByLabel("Target");
  await target.selectOption({
    label: await target.locator("option", { hasText: "riscv" }).first().innerText(),
  });
  await expect(status(page)).toContainText("under riscv");
  await editor(page, "Cost model").fill('format = 1\nextends = "size"\n');
  await expect(status(page)).toContainText("under cost-model");

  await page.getByLabel("Built-in rules").check();
  await page.getByLabel("Schedule").selectOption("fixpoint");
  await showView(page, "E-graph");
  await page.getByLabel("Step").fill("2");
  await expect(page.locator("#stage")).toContainText("iteration");
});

test("a link holds the whole state, and a reload loses nothing", async ({ page, context }) => {
  await page.goto("./");
  await editor(page, "LLVM IR").fill(`; grüße 世界\n${CANCELS}`);
  await editor(page, "Your rules").fill("format 2\nrule cancel: (sub (add x y) y) => x");
  await editor(page, "Cost model").fill('format = 1\nextends = "size"');
  await page.getByLabel("Built-in rules").uncheck();
  await page.getByLabel("Schedule").selectOption("fixpoint");
  await showView(page, "Rules");
  await page.getByRole("button", { name: "cancel" }).click();

  const other = await context.newPage();
  await other.goto(page.url());
  await page.reload();
  for (const shown of [page, other]) {
    await settle(shown);
    await expect(editor(shown, "LLVM IR")).toContainText("grüße 世界");
    await expect(editor(shown, "Cost model")).toContainText('extends = "size"');
    await expect(shown.getByLabel("Built-in rules")).not.toBeChecked();
    await expect(shown.getByLabel("Schedule")).toHaveValue("fixpoint");
    await expect(shown.locator("#why-not")).toContainText("cancel");
  }
});

test("Back returns from an example to the user's own work", async ({ page }) => {
  await page.goto("./");
  await editor(page, "LLVM IR").fill(CANCELS);
  await loadExample(page, "Loop");
  await page.goBack();
  await expect(editor(page, "LLVM IR")).toContainText("%r = sub i32 %sum, %y");
});

test("a damaged link says so", async ({ page }) => {
  await page.goto("./#N4IglgTiBcIAQ");
  await expect(editor(page, "LLVM IR")).toContainText("This link is damaged");
});
