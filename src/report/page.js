for (const heading of document.querySelectorAll(".sortable th")) {
  heading.addEventListener("click", () => {
    const body = heading.closest("table").tBodies[0];
    const isDescending = heading.ariaSort === "ascending";
    for (const other of heading.parentNode.cells) other.ariaSort = null;
    heading.ariaSort = isDescending ? "descending" : "ascending";
    const order = (first, second) => {
      const [a, b] = [first, second].map((row) => row.cells[heading.cellIndex]);
      return "value" in a.dataset ? a.dataset.value - b.dataset.value : a.textContent.localeCompare(b.textContent);
    };
    const rows = [...body.rows].sort((first, second) => (isDescending ? order(second, first) : order(first, second)));
    for (const row of rows) body.append(row);
  });
}

// A function is shown if its name, file and rules hold every word of the filter.
const filter = document.getElementById("filter");
const applyFilter = () => {
  const words = filter.querySelector("input").value.toLowerCase().split(/\s+/);
  const outcome = filter.querySelector("select").value;
  const rows = [...document.getElementById("functions").tBodies[0].rows];
  for (const row of rows) {
    const diff = document.getElementById(row.querySelector("a").hash.slice(1));
    const text = [...row.querySelectorAll(".cut")].map((cell) => cell.textContent.toLowerCase()).join(" ");
    const isShown = words.every((word) => text.includes(word)) && ["", diff.dataset.outcome].includes(outcome);
    row.hidden = diff.hidden = !isShown;
  }
  filter.querySelector("span").textContent = `${rows.filter((row) => !row.hidden).length} of ${rows.length}`;
};
if (filter) {
  filter.addEventListener("input", applyFilter);
  applyFilter();
}

const openDiff = (hash) => document.getElementById(hash.slice(1))?.setAttribute("open", "");
addEventListener("click", (event) => openDiff(event.target.closest("a")?.getAttribute("href") ?? ""));
openDiff(location.hash);
