import { expect, test } from "@playwright/test";
import { editor, irOf, loadExample, open, settle, showView, status } from "./page";
import { toFragment } from "../src/state";

test("a run that does not end can be stopped, and the page answers meanwhile", async ({ page }) => {
  const steps = Array.from(
    { length: 40 },
    (_, step) => `%v${step + 1} = ${step % 2 ? "add" : "mul"} i32 %v${step}, %y`,
  );
  const one = irOf("%v0 = add i32 %x, %y", ...steps, "%r = add i32 %v40, %x");
  const ir = Array.from({ length: 150 }, (_, index) => one.replace("@f", `@f${index}`)).join("");
  const rules =
    "format 2\nrule grow: (add x y) => (sub (add (add x 1) y) 1)\nrule spread: (mul (add x y) z) => (add (mul x z) (mul y z))";
  await page.goto(`./${toFragment({ ir, rules, schedule: "fixpoint", skipsRuleCheck: true })}`);
  await page.getByRole("button", { name: "Stop", exact: true }).click();
  await expect(status(page)).toHaveText("Stopped.");

  await page.getByRole("button", { name: "Run again" }).click();
  await expect(status(page)).toHaveText("Running…");
  await loadExample(page, "Narrowing");
  await expect(page.locator(".added", { hasText: "add i8" })).toBeVisible();
});

test("names and comments stay text in every view", async ({ page }) => {
  const markup = "<img src=x onerror=alert(1)></text></svg><b>&amp;";
  const ir = `; ${markup}
define i32 @"${markup}"(i32 %"x${markup}", i32 %y) {
  %"s${markup}" = add i32 %"x${markup}", %y
  %r = sub i32 %"s${markup}", %y
  ret i32 %r
}`;
  const rules = `format 2\n# ${markup}\nrule cancel: (sub (add x y) y) => x`;
  await open(page, { ir, rules, rule: "cancel", hasBuiltInRules: false });
  await page.locator(".removed", { hasText: "sub" }).click();
  await expect(page.locator(".steps")).toContainText(markup);
  const views = {
    Output: "#text-view",
    Rules: "#why-not",
    "E-graph": "#picture svg",
  };
  for (const [view, selector] of Object.entries(views)) {
    await showView(page, view);
    await expect(page.locator(selector), view).toContainText(markup);
  }
  await editor(page, "LLVM IR").fill(markup);
  await expect(page.locator("#problems")).toContainText(markup);
  await expect(page.locator("b, img[src=x]")).toHaveCount(0);
});

test("the keyboard alone leads from an example to the steps of an instruction", async ({ page }) => {
  await page.goto("./");
  const tabTo = async (text: string) => {
    for (let presses = 0; presses < 40; presses += 1) {
      await page.keyboard.press("Tab");
      if (await page.locator(":is(a, summary, button):focus", { hasText: text }).count()) {
        return page.keyboard.press("Enter");
      }
    }
    throw new Error(`Tab does not reach ${text}`);
  };
  await tabTo("Rule experiment");
  await expect(page.locator(".removed", { hasText: "%low = sub" })).toBeVisible();
  await tabTo("%low = sub");
  await tabTo("subtract-own-bits");
  await expect(page.locator("#why-not")).toBeVisible();
  await page.getByRole("radio", { name: "Rules" }).press("ArrowRight");
  await expect(page.locator("#picture svg")).toBeVisible();
});

const LOOKS = [
  { name: "light", colorScheme: "light", width: 1280 },
  { name: "dark", colorScheme: "dark", width: 1280 },
  { name: "narrow", colorScheme: "light", width: 360 },
] as const;

for (const { name, colorScheme, width } of LOOKS) {
  test(`each view fits the screen: ${name}`, async ({ page }) => {
    await page.emulateMedia({ colorScheme });
    await page.setViewportSize({ width, height: 800 });
    await page.goto("./");
    await settle(page);
    await page.locator(".removed", { hasText: "trunc" }).click();
    const red = await page.evaluate(() =>
      Number(/\d+/.exec(getComputedStyle(document.documentElement).backgroundColor)?.[0]),
    );
    expect(red < 128).toBe(colorScheme === "dark");
    for (const view of ["Diff", "Output", "Rules", "E-graph", "Prove", "Export"]) {
      await showView(page, view);
      await expect(page.locator(".canvas[aria-busy=true]")).toHaveCount(0);
      expect(await page.evaluate(() => document.documentElement.scrollWidth), view).toBeLessThanOrEqual(
        width,
      );
      await page.screenshot({ path: `test-results/screenshots/${name}-${view}.png`, fullPage: true });
    }
  });
}
