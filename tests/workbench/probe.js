// Uses the page of `compare` as a reader would, and appends what it saw.
const column = [...document.querySelectorAll("#functions th")].find((heading) => heading.textContent === "Δ cost");
const sorted = () => {
  column.querySelector("button").click();
  return [...document.querySelectorAll("#functions tbody tr")].map((row) => row.cells[column.cellIndex].dataset.value);
};
const diff = document.getElementById("f0");
const seen = {
  title: document.title,
  foreign: document.querySelectorAll("img, b, link, [src], [href]:not([href^='#'])").length,
  bars: [...document.querySelectorAll("svg rect")].filter((bar) => bar.getBoundingClientRect().width > 10).length,
  nameIsText: document.getElementById("functions").textContent.includes("<img src=x"),
  ascending: sorted(),
  descending: sorted(),
  open: [diff.open],
};
document.querySelector("#functions a[href='#f0']").click();
seen.open.push(diff.open);
const [old, fresh] = [".old", ".new"].map((side) => diff.querySelector(side).getBoundingClientRect());
seen.sideBySide = old.width > 100 && old.right <= fresh.left + 1;
seen.rowsAreOneLine = [...document.querySelectorAll("#functions tbody tr")].every((row) => row.offsetHeight < 40);
const [ir, assembly] = [".ir", ".assembly"].map((pane) => diff.querySelector(pane)?.getBoundingClientRect());
seen.assemblyIsBeside = assembly ? ir.top === assembly.top && ir.right <= assembly.left : null;
seen.filtered = ["", "CANCEL-casts wins", "absent"].map((words) => {
  const input = document.querySelector("#filter input");
  input.value = words;
  input.dispatchEvent(new Event("input", { bubbles: true }));
  const shown = [...document.querySelectorAll("details[data-outcome]")].filter((details) => details.offsetHeight > 0);
  return document.querySelector("#filter span").textContent.replace(/^\d+/, shown.length);
});
document.body.appendChild(document.createElement("output")).textContent = JSON.stringify(seen);
