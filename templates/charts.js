// Lets a reader read the numbers behind a chart, choose its models and move a slider. The page is whole without it.
const make = (tag, properties = {}) => Object.assign(document.createElement(tag), properties);
const narrow = matchMedia("(max-width: 640px)");
const hiddenModels = new Set();

// A picture's own elements can be hidden one by one, and take the page's font.
let pictures = 0;
function inline(uri) {
  const bytes = Uint8Array.from(atob(uri.split(",")[1]), (character) => character.charCodeAt(0));
  const svg = document.adoptNode(new DOMParser().parseFromString(new TextDecoder().decode(bytes), "image/svg+xml").documentElement);
  const suffix = `-in-${pictures++}`;
  for (const element of svg.querySelectorAll("*")) {
    if (element.id) element.id += suffix;
    if (element.hasAttribute("clip-path")) element.setAttribute("clip-path", element.getAttribute("clip-path").replace(")", `${suffix})`));
    if (element.localName === "use") element.href.baseVal += suffix;
  }
  svg.ariaHidden = true;
  return svg;
}

function format(axis, value) {
  const tick = axis.ticks.find(([at]) => at === value);
  if (tick) return tick[1];
  if (axis.scale === "date") return new Date(Math.round(value * 1440) * 6e4).toISOString().slice(0, 16).replace("T00:00", "").replace("T", " ");
  const digits = axis.decimals > 8 ? { notation: "scientific", maximumSignificantDigits: 4 } : { maximumFractionDigits: Math.max(axis.decimals, 0) };
  return value.toLocaleString("en", digits).replace("-", "−");
}

// How far along its axis a value lies, from 0 to 1.
function share(axis, value) {
  const [at, low, high] = [value, ...axis.limits].map(axis.scale === "log" ? Math.log : Number);
  return (at - low) / (high - low);
}

function cellSeries({ cells, x, y }) {
  const at = (axis, cell) => axis.limits[0] + (cell / cells.size) * (axis.limits[1] - axis.limits[0]);
  const points = cells.counts.map((rows, k) => {
    const note = `${rows.toLocaleString("en")} ${rows === 1 ? "row" : "rows"} near this point`;
    return [at(x, cells.x[k] + 0.5), at(y, cells.y[k] + 0.5), null, null, note];
  });
  return { points };
}

function addReadout(chart, names) {
  const data = JSON.parse(chart.dataset.readings);
  const inside = ([x, y]) => [share(data.x, x), share(data.y, y)].every((part) => part >= 0 && part <= 1);
  const everything = [...data.series, ...(data.cells ? [cellSeries(data)] : [])]
    .map((series) => ({ ...series, points: series.points.filter(inside) }))
    .filter((series) => series.points.length);
  const visible = () => everything.filter((series) => !hiddenModels.has(names.get(series.style)));
  const ring = make("i", { className: "ring", hidden: true });
  const readout = make("p", { className: "readout", role: "status" });
  chart.append(ring, readout);
  Object.assign(chart, { tabIndex: 0, role: "application", ariaRoleDescription: "chart; the arrow keys read its values" });
  let current = null;

  function placer() {
    const svg = chart.querySelector("svg");
    const [left, bottom, right, top] = data.margins;
    const { width, height } = svg.viewBox.baseVal;
    const zoom = svg.clientWidth / width;
    return ([x, y]) => [(left + share(data.x, x) * (width - left - right)) * zoom, (height - bottom - share(data.y, y) * (height - bottom - top)) * zoom];
  }

  function show(series, index) {
    current = { series, index };
    const [x, y, low, high, note, start, end] = series.points[index];
    const across = start == null ? format(data.x, x) : `${format(data.x, start)} to ${format(data.x, end)}`;
    const interval = low == null || high == null ? "" : ` (${format(data.y, low)} to ${format(data.y, high)})`;
    const name = [names.get(series.style), series.label].filter(Boolean).join(", ");
    const lines = [`${data.x.label}: ${across}`, `${data.y.label}: ${format(data.y, y)}${interval}`, note];
    readout.replaceChildren(...(name ? [make("b", { textContent: name }), "\n"] : []), lines.filter(Boolean).join("\n"));
    const [left, top] = placer()([x, y]);
    Object.assign(ring, { hidden: false }).style.cssText = `left:${left}px;top:${top}px`;
    const beside = Math.max(0, Math.min(left - readout.offsetWidth / 2, chart.scrollWidth - readout.offsetWidth));
    const above = top - readout.offsetHeight - 12;
    readout.style.cssText = `left:${beside}px;top:${above < 0 ? top + 12 : above}px`;
  }

  function hide() {
    current = null;
    ring.hidden = true;
    readout.replaceChildren();
    readout.style.cssText = "";
  }

  function showNearest(among, distance) {
    const candidates = among.flatMap((series) => series.points.map((point, index) => ({ series, index, gap: distance(point) })));
    const nearest = candidates.reduce((best, other) => (other.gap < best.gap ? other : best), { gap: Infinity });
    if (nearest.series) show(nearest.series, nearest.index);
  }

  function point(event) {
    const box = chart.querySelector("svg").getBoundingClientRect();
    const place = placer();
    showNearest(visible(), (candidate) => {
      const [left, top] = place(candidate);
      return Math.hypot(box.left + left - event.clientX, box.top + top - event.clientY);
    });
  }

  function step(event) {
    const all = visible();
    const along = { ArrowLeft: -1, ArrowRight: 1, PageUp: -10, PageDown: 10, Home: -Infinity, End: Infinity }[event.key];
    const across = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!all.length || !(along || across)) return;
    event.preventDefault();
    if (!current) return show(all[0], event.key === "End" ? all[0].points.length - 1 : 0);
    const { series, index } = current;
    if (along) return show(series, Math.max(0, Math.min(index + along, series.points.length - 1)));
    showNearest([all.at((all.indexOf(series) + across) % all.length)], ([x]) => Math.abs(x - series.points[index][0]));
  }

  chart.addEventListener("pointermove", point);
  chart.addEventListener("pointerdown", point);
  chart.addEventListener("pointerleave", (event) => event.pointerType === "mouse" && hide());
  chart.addEventListener("keydown", (event) => {
    step(event);
    if (current && chart.scrollWidth > chart.clientWidth) chart.scrollLeft = ring.offsetLeft - chart.clientWidth / 2;
  });
  chart.addEventListener("blur", hide);
  addEventListener("keydown", (event) => event.key === "Escape" && hide());
}

// Returns the function that brings the figure in line with the models chosen.
function enliven(figure) {
  const titles = [...figure.querySelectorAll(".panel[data-style] .title")];
  if (!figure.querySelector(".legend") && new Set(titles.map((title) => title.textContent)).size > 1) {
    const entries = new Map(titles.map((title) => [title.parentElement.dataset.style, title]));
    const legend = make("p", { className: "legend added" });
    for (const [style, title] of entries) {
      legend.append(make("span"));
      legend.lastChild.dataset.style = style;
      legend.lastChild.append(...title.cloneNode(true).childNodes);
    }
    figure.querySelector("figcaption").after(legend);
  }
  const names = new Map();
  for (const entry of figure.querySelectorAll(".legend > span")) {
    const name = entry.textContent.trim();
    const button = make("button", { title: "Show or hide in all charts" });
    names.set(entry.dataset.style, name);
    button.append(...entry.childNodes);
    entry.append(button);
    button.addEventListener("click", () => {
      if (!hiddenModels.delete(name)) hiddenModels.add(name);
      refresh();
    });
  }
  const charts = [...figure.querySelectorAll(".chart")].map((chart) => {
    const image = chart.querySelector("img");
    const wide = inline(image.src);
    const small = chart.querySelector("source") ? inline(chart.querySelector("source").srcset) : wide;
    Object.assign(chart, { role: "img", ariaLabel: image.alt }).replaceChildren(wide);
    if (chart.dataset.readings) addReadout(chart, names);
    return () => chart.querySelector("svg").replaceWith(narrow.matches ? small : wide);
  });
  return () => {
    charts.forEach((fit) => fit());
    for (const [style, name] of names) {
      const hidden = hiddenModels.has(name);
      figure.querySelector(`.legend [data-style="${style}"] button`).ariaPressed = !hidden;
      figure.querySelectorAll(`.panel[data-style="${style}"], g[id^="${style}-"]`).forEach((part) => part.classList.toggle("unchosen", hidden));
    }
  };
}

const figures = [...document.querySelectorAll("figure:has(.chart)")].map(enliven);
const refresh = () => figures.forEach((update) => update());
narrow.addEventListener("change", refresh);
refresh();

for (const slider of document.querySelectorAll(".slider")) {
  const [select, range, position] = ["select", "input", ".position"].map((part) => slider.querySelector(part));
  const tracks = [...select.options].map((option) => JSON.parse(option.dataset.track));
  const move = () => {
    const track = tracks[select.selectedIndex];
    position.textContent = range.ariaValueText = track.positions[range.value];
    slider.querySelectorAll("dd").forEach((output, k) => (output.textContent = track.values[range.value][k]));
  };
  const choose = () => {
    const track = tracks[select.selectedIndex];
    Object.assign(range, { max: track.positions.length - 1, value: track.start });
    move();
  };
  range.addEventListener("input", move);
  select.addEventListener("change", choose);
  choose();
  slider.hidden = false;
}

// Where the contents stand above the report, they start folded so that the verdict comes first.
const contents = document.querySelector("nav details");
const sidebar = matchMedia("(min-width: 1200px)");
const fold = () => contents && (contents.open = sidebar.matches);
sidebar.addEventListener("change", fold);
fold();
