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

const openDiff = (hash) => document.getElementById(hash.slice(1))?.setAttribute("open", "");
addEventListener("click", (event) => openDiff(event.target.closest("a")?.getAttribute("href") ?? ""));
openDiff(location.hash);
