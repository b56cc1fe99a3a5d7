import { expect, test } from "@playwright/test";
import { loadExample, showView } from "./page";

test.beforeEach(async ({ page }) => {
  await page.goto("./");
});

test("a changed instruction opens to its steps, and a rule to why it did or did not fire", async ({
  page,
}) => {
  await loadExample(page, "Rule experiment");
  await page.locator(".removed", { hasText: "%low = sub" }).click();
  await expect(page.locator(".steps pre")).toContainText("subtract-own-bits");
  await page.locator(".steps").getByRole("button", { name: "subtract-own-bits" }).click();
  await expect(page.locator("#why-not")).toContainText("@other_value");
  await expect(
    page.locator("#rule-rows tr", { hasText: "subtract-own-bits" }).locator("td").nth(2),
  ).toHaveText("1");
});

test("the e-graph marks the chosen nodes, grows step by step, and can be zoomed and moved", async ({
  page,
}) => {
  await showView(page, "E-graph");
  const nodes = page.locator("#picture svg g.node");
  await expect(page.locator("#stage")).not.toBeEmpty();
  await page.getByLabel("Step").fill("0");
  await expect(page.locator("#picture .canvas")).toHaveAttribute("aria-busy", "false");
  const atFirst = await nodes.count();
  expect(atFirst).toBeGreaterThan(5);
  await page.getByLabel("Step").fill("1");
  await expect.poll(() => nodes.count()).toBeGreaterThan(atFirst);
  const chosen = await page.locator("#picture g.node.chosen").count();
  expect(chosen).toBeGreaterThan(0);
  expect(chosen).toBeLessThan(await nodes.count());

  const box = async () => (await nodes.first().boundingBox())!;
  const fitted = await box();
  await page.getByRole("button", { name: "Zoom in" }).click();
  await expect.poll(async () => (await box()).width).toBeGreaterThan(fitted.width * 1.3);
  await page.getByRole("button", { name: "Fit" }).click();
  await expect.poll(async () => (await box()).width).toBeCloseTo(fitted.width, 1);
  const frame = (await page.locator("#picture").boundingBox())!;
  await page.mouse.move(frame.x + 100, frame.y + 100);
  await page.mouse.down();
  await page.mouse.move(frame.x + 180, frame.y + 100, { steps: 4 });
  await page.mouse.up();
  await expect.poll(async () => (await box()).x).toBeCloseTo(fitted.x + 80, 0);
});
