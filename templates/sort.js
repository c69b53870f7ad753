for (const table of document.querySelectorAll("table.sortable")) {
  const heads = [...table.tHead.lastElementChild.cells];
  const body = table.tBodies[0];
  heads.forEach((head, column) => {
    if (body.querySelector(`tr > :nth-child(${column + 1}) .bars`)) return;
    const button = document.createElement("button");
    button.append(...head.childNodes);
    head.append(button);
    button.addEventListener("click", () => {
      const sign = head.ariaSort === "ascending" ? -1 : 1;
      heads.forEach((other) => other.removeAttribute("aria-sort"));
      head.ariaSort = sign > 0 ? "ascending" : "descending";
      const order = (rowA, rowB) => {
        const [a, b] = [rowA.cells[column], rowB.cells[column]];
        const [hasA, hasB] = ["sort" in a.dataset, "sort" in b.dataset];
        if (hasA !== hasB) return hasB - hasA;
        return sign * (hasA ? a.dataset.sort - b.dataset.sort : a.innerText.localeCompare(b.innerText, "en", { numeric: true }));
      };
      body.append(...[...body.rows].sort(order));
    });
  });
}
