// Uses the page of `mine` as a reader would, and writes what it saw into the page.
const table = document.getElementById("folds");
const sites = [...table.tHead.rows[0].cells].find((heading) => heading.textContent === "sites");
sites.click();
const link = table.tBodies[0].rows[1].querySelector("a");
const details = document.getElementById(link.hash.slice(1));
const wasOpen = details.open;
link.click();
const seen = {
  foreign: document.querySelectorAll("b, [src], link").length,
  ascending: [...table.tBodies[0].rows].map((row) => row.cells[sites.cellIndex].textContent),
  open: [wasOpen, details.open],
  nameIsText: details.querySelector("li").textContent.includes("@<b>flipped</b>"),
  hasRule: details.textContent.includes("{C1 ^ C2}"),
};
document.body.append(Object.assign(document.createElement("output"), { textContent: JSON.stringify(seen) }));
