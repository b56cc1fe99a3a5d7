import { readFileSync } from "node:fs";
import { expect, test } from "@playwright/test";
import { strFromU8, unzipSync } from "fflate";
import { loadExample, open, showView } from "./page";

/** The second rule is wrong for one value in four billion, which only a solver finds. */
const RULES = `format 2
rule right: (sub (add x y) y) => x
rule rarely-wrong: (icmp eq (mul x:32 1234567891) 305419896) => false
rule wrong: (add x y) => (or x y)
`;

test("z3 is downloaded only for a proof, and gives verdicts and counterexamples", async ({
  page,
  context,
}) => {
  const downloads: string[] = [];
  context.on("request", (request) => downloads.push(request.url()));
  await open(page, { rules: RULES, skipsRuleCheck: true, view: "prove" });
  expect(downloads.filter((url) => url.includes("z3"))).toEqual([]);

  await page.getByRole("button", { name: "Prove your rules" }).click();
  await expect(page.locator("#proofs .proved")).toContainText(["right: proved"], { timeout: 90_000 });
  await expect(page.locator("#proofs .error")).toContainText([/^rarely-wrong: .*x = /s, /^wrong: .*x = /s]);
  expect(downloads.some((url) => /z3.*\.wasm$/.test(url))).toBe(true);
  expect(downloads.filter((url) => !url.startsWith(new URL(page.url()).origin))).toEqual([]);
});

test("where z3 cannot run, the page says that the rules were only tested", async ({ page, context }) => {
  // This is how a host that sets no headers serves the site.
  await context.route("**/*", async (route) => {
    const response = await route.fetch();
    await route.fulfill({ response, headers: { "content-type": response.headers()["content-type"] ?? "" } });
  });
  await open(page, { rules: RULES, skipsRuleCheck: true, view: "prove" });
  await page.getByRole("button", { name: "Prove your rules" }).click();
  await expect(page.locator("#proofs .note")).toContainText("only tested");
  await expect(page.locator("#proofs .warning").first()).toContainText("right: only tested");
  await expect(page.locator("#proofs .error").last()).toContainText(/^wrong: .*x = /s);
  await expect(page.locator("#proofs .proved")).toHaveCount(0);
});

test("Export gives the C++, the tests and the text of a pull request", async ({ page }) => {
  await page.goto("./");
  await loadExample(page, "Rule experiment");
  await showView(page, "Export");
  const downloading = page.waitForEvent("download");
  await page.getByRole("button", { name: "Download as a zip file" }).click();
  const files = unzipSync(readFileSync(await (await downloading).path()));
  const text = (name: string) => strFromU8(files[name] ?? new Uint8Array());
  expect(text("folds.cpp")).toContain("m_Sub(");
  expect(text("subtract-own-bits.ll")).toContain("; RUN:");
  expect(text("subtract-own-bits.md")).toContain("@tgt");
});
