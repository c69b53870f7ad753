// A column's button sorts best first, then worst first, and then restores the report's order.
for (const table of document.querySelectorAll("table.sortable")) {
  const heads = [...table.tHead.lastElementChild.cells];
  const body = table.tBodies[0];
  const original = [...body.rows];
  const groups = [...(table.tHead.querySelector(".over")?.cells ?? [])].flatMap((cell) => Array(cell.colSpan).fill(cell));
  const status = Object.assign(document.createElement("p"), { className: "note sorted", role: "status" });
  table.parentElement.after(status);
  const plain = (cell) => (cell?.textContent ?? "").replace(/[↑↓]/g, "").trim();

  heads.forEach((head, column) => {
    const cells = original.map((row) => row.cells[column]);
    if (!plain(head) || cells.some((cell) => cell.querySelector(".bars"))) return;
    const name = [plain(head), plain(groups[column])].filter(Boolean).join(" of ");
    const { better, best = 0 } = head.dataset;
    const numeric = cells.some((cell) => "sort" in cell.dataset);
    const descending = numeric && (!better || better === "higher"); // on the first click
    const words = !numeric ? ["A to Z", "Z to A"] : better ? ["best first", "worst first"] : ["largest first", "smallest first"];
    const key = (cell) => (better === "zero" ? Math.abs(cell.dataset.sort - best) : Number(cell.dataset.sort));
    // Values that cannot be relied on, and then missing ones, stay below the rest in either direction.
    const tier = (cell) => (numeric && !("sort" in cell.dataset) ? 2 : Number(cell.classList.contains("faint")));
    const compare = (a, b) => (numeric ? key(a) - key(b) || 0 : plain(a).localeCompare(plain(b), "en", { numeric: true }));

    const button = Object.assign(document.createElement("button"), { className: "sort", ariaLabel: `Sort by ${name}` });
    head.insertBefore(button, head.querySelector("small"));
    head.addEventListener("click", (event) => {
      if (event.target.closest("a")) return;
      const step = head.ariaSort ? Number(head.dataset.step) + 1 : 0;
      heads.forEach((other) => other.removeAttribute("aria-sort"));
      if (step === 2) {
        body.append(...original);
        status.textContent = "Back in the report's order.";
        return;
      }
      const sign = descending === (step === 0) ? -1 : 1;
      head.dataset.step = step;
      head.ariaSort = better === "zero" ? "other" : sign > 0 ? "ascending" : "descending";
      const sorted = [...cells].sort((a, b) => tier(a) - tier(b) || sign * compare(a, b));
      body.append(...sorted.map((cell) => cell.parentElement));
      const apart = cells.some(tier) ? " Rows too small to judge or without a value stay last." : "";
      status.textContent = `Sorted by ${name}, ${words[step]}.${apart}`;
    });
  });
}
