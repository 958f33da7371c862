// @ts-check
"use strict";

/**
 * @typedef {{rows: number[], edges: number[][], opened: string[]}} Drawing
 * @typedef {{time: number, operation: string, files: number, meanBytes: number, deleteFiles: number}} Commit
 * @typedef {{design: string, chosen: boolean, share_read: number, row_group_share_read: number,
 *   files_per_query: number, bytes_per_query: number, requests_per_query: number, partitions: number,
 *   repaid_after_queries: ?number}} Candidate
 * @typedef {{name: string, scans: number, before: number, after: number, slower: boolean}} Kind
 * @typedef {{table: string, summary: string, columns: {name: string, ticks: string[]}[],
 *   queries: {text: string, axes: number[]}[], unit: string, learned: boolean, kinds?: Kind[], allKinds?: number,
 *   now: Drawing, proposed?: Drawing, fileBytes: number[], partitionBytes: number[], history: Commit[],
 *   advice?: string, reasons?: string[], candidates?: Candidate[]}} Table
 * @typedef {{headline: string, scale: string[], cells: string[][], bars: number[][], rest: string[]}} Lake
 * @typedef {{data: Table, part: (name: string) => HTMLElement}} View
 * @typedef {{pen: CanvasRenderingContext2D, width: number, height: number}} Surface
 */

const STEPS = 1000;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(view: View, name: string) => HTMLSelectElement} */
const menu = (view, name) => /** @type {HTMLSelectElement} */ (view.part(name));

/** @type {{lake?: Lake, tables: Table[]}} */
const page = JSON.parse(byId("data").textContent ?? "");

/** @type {(() => void)[]} */
const painters = [];

/** @type {(share: number) => string} */
const percent = (share) => `${(100 * share).toFixed(1)}%`;

/** @type {(value: number) => string} */
const count = (value) => value.toLocaleString("en-US", { maximumFractionDigits: 1 });

/** @type {(text: string, most: number) => string} */
const clip = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

/** @type {(size: number) => string} */
function bytes(size) {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(1, size)) / 10));
  return `${count(size / 1024 ** power)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
}

/** Values only ever enter the page as text. @type {(parent: HTMLElement, tag: string, text?: string) => HTMLElement} */
function add(parent, tag, text = "") {
  const child = parent.appendChild(document.createElement(tag));
  child.textContent = text;
  return child;
}

/** A canvas cannot use the page's variables, so they are resolved on an element. @type {(name: string) => string} */
function colour(name) {
  const probe = add(document.body, "i");
  probe.style.color = `var(--${name})`;
  const resolved = getComputedStyle(probe).color;
  probe.remove();
  return resolved;
}

/** @type {(element: HTMLElement) => Surface} */
function surface(element) {
  const canvas = /** @type {HTMLCanvasElement} */ (element);
  const { clientWidth: width, clientHeight: height } = canvas;
  canvas.width = width * devicePixelRatio;
  canvas.height = height * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "11px system-ui, sans-serif";
  pen.fillStyle = colour("muted");
  return { pen, width, height };
}

/** The blocks that a query opens. @type {(drawing: Drawing, query: number) => number[]} */
function openedBy(drawing, query) {
  const bits = query < 0 ? "" : atob(drawing.opened[query]);
  return drawing.rows.map((_, file) => file).filter((file) => (bits.charCodeAt(file >> 3) >> (file & 7)) & 1);
}

/** @type {(drawing: Drawing, some: number[]) => number} */
const shareOf = (drawing, some) =>
  some.reduce((sum, file) => sum + drawing.rows[file], 0) / Math.max(1, drawing.rows.reduce((a, b) => a + b, 0));

/** @type {(view: View, id: string, drawing: Drawing) => void} */
function paintMap(view, id, drawing) {
  const { data } = view;
  const { pen, width, height } = surface(view.part(id));
  const [x, y, query] = ["x", "y", "query"].map((name) => Number(menu(view, name).value));
  const [left, top, wide, high] = [78, 8, width - 80, height - 30];
  data.columns[x].ticks.forEach((tick, i, all) => {
    pen.textAlign = i === 0 ? "left" : i === all.length - 1 ? "right" : "center";
    pen.fillText(clip(tick.replace(/ \d\d:.*/, ""), 12), left + (wide * i) / (all.length - 1), height - 6);
  });
  pen.textAlign = "right";
  data.columns[y].ticks.forEach((tick, i, all) =>
    pen.fillText(clip(tick.replace(/ \d\d:.*/, ""), 11), left - 6, top + high + 4 - (high * i) / (all.length - 1)));

  const files = drawing.rows.map((_, file) => file);
  const opened = openedBy(drawing, query);
  const isOpened = new Set(opened);
  for (const lit of [false, true]) {
    const group = lit ? opened : files.filter((file) => !isOpened.has(file));
    const [across, up] = [drawing.edges[x], drawing.edges[y]];
    /** @type {(file: number) => [number, number, number, number]} */
    const box = (file) => [
      left + (wide * across[2 * file]) / STEPS,
      top + high * (1 - up[2 * file + 1] / STEPS),
      Math.max(1, (wide * (across[2 * file + 1] - across[2 * file])) / STEPS),
      Math.max(1, (high * (up[2 * file + 1] - up[2 * file])) / STEPS),
    ];
    // Fainter where many overlap, so that depth shows; past what a pixel can show, only outlines.
    const depth = group.reduce((sum, file) => sum + box(file)[2] * box(file)[3], 0) / (wide * high);
    const strength = lit ? 0.5 : query < 0 ? 0.35 : 0.15;
    pen.fillStyle = pen.strokeStyle = colour(lit ? "opened" : "file");
    // A file spread over the whole map is faint, or it would hide which of the others are opened.
    const usualArea = (wide * high) / Math.sqrt(files.length);
    for (const file of depth < 60 ? group : []) {
      const [, , fileWide, fileHigh] = box(file);
      const thinness = Math.max(0.15, Math.min(1, usualArea / (fileWide * fileHigh)));
      pen.globalAlpha = strength * Math.min(thinness, 1 / Math.max(1, depth / 2));
      pen.fillRect(...box(file));
    }
    pen.globalAlpha = Math.max(0.04, Math.min(0.9, (lit ? 12 : 4) / Math.sqrt(group.length)));
    group.forEach((file) => pen.strokeRect(...box(file)));
  }
  const all = `${count(files.length)} ${data.unit}${files.length === 1 ? "" : "s"}`;
  view.part(`${id}-note`).textContent =
    query < 0 ? all : `opens ${count(opened.length)} of ${all}, ${percent(shareOf(drawing, opened))} of the rows`;
}

/** @type {(parent: HTMLElement, title: string, values: number[], ends: string[], label: (value: number) => string) => void} */
function addBars(parent, title, values, ends, label) {
  const figure = add(parent, "figure");
  add(figure, "figcaption", title);
  const canvas = add(figure, "canvas");
  const most = Math.max(1, ...values);
  painters.push(() => {
    const { pen, width, height } = surface(canvas);
    const slot = (width - 60) / values.length;
    pen.fillText(ends[0], 60, height - 3);
    pen.textAlign = "right";
    pen.fillText(ends[1], width, height - 3);
    pen.fillText(label(most), 54, 14);
    pen.fillText("0", 54, height - 18);
    pen.fillRect(60, height - 18, width - 60, 0.5);
    pen.fillStyle = colour("file");
    values.forEach((value, i) =>
      pen.fillRect(60 + i * slot, height - 18, Math.max(1, slot * 0.85), (-(height - 24) * value) / most));
  });
}

/** @type {(parent: HTMLElement, title: string, sizes: number[]) => void} */
function addHistogram(parent, title, sizes) {
  const bins = sizes.map((size) => Math.floor(4 * Math.log2(Math.max(1, size))));
  const low = bins.reduce((a, b) => Math.min(a, b)) - 4;
  const high = bins.reduce((a, b) => Math.max(a, b)) + 4;
  const counts = Array(high - low + 1).fill(0);
  bins.forEach((bin) => counts[bin - low]++);
  addBars(parent, title, counts, [bytes(2 ** (low / 4)), bytes(2 ** ((high + 1) / 4))], count);
}

/** The query whose gain is the median, so that the page opens on neither its best nor its worst. @type {(data: Table) => number} */
function typicalQuery(data) {
  /** @type {(drawing: Drawing | undefined, query: number) => number} */
  const share = (drawing, query) => (drawing ? shareOf(drawing, openedBy(drawing, query)) : 0);
  const gains = data.queries.map((_, query) => ({ query, gain: share(data.now, query) - share(data.proposed, query) }));
  return gains.sort((a, b) => a.gain - b.gain)[gains.length >> 1]?.query ?? -1;
}

/** @type {(view: View) => void} */
function showMaps(view) {
  const { data, part } = view;
  part("maps").hidden = data.columns.length === 0;
  if (data.columns.length === 0) return;
  part("proposal").hidden = !data.proposed;
  part("unit").textContent = data.unit;
  const [x, y, query] = ["x", "y", "query"].map((name) => menu(view, name));
  for (const axis of [x, y]) data.columns.forEach((column, i) => axis.add(new Option(clip(column.name, 40), String(i))));
  data.queries.forEach(({ text }, i) => query.add(new Option(clip(text, 160), String(i))));
  y.selectedIndex = Math.min(1, data.columns.length - 1);
  query.selectedIndex = 1 + typicalQuery(data);
  const suitAxes = () => {
    const axes = data.queries[query.selectedIndex - 1]?.axes;
    if (axes) [x.selectedIndex, y.selectedIndex] = [axes[0], axes[axes.length - 1]];
    // A printed or saved page then shows the same choice.
    for (const each of [x, y, query]) [...each.options].forEach((option) => option.toggleAttribute("selected", option.selected));
  };
  const paintBoth = () => {
    paintMap(view, "now", data.now);
    if (data.proposed) paintMap(view, "proposed", data.proposed);
  };
  suitAxes();
  query.addEventListener("change", suitAxes);
  [x, y, query].forEach((each) => each.addEventListener("change", paintBoth));
  painters.push(paintBoth);
}

/** Two parts, as shares of the whole width. @type {(cell: HTMLElement, kept: number, saved: number) => void} */
function addBar(cell, kept, saved) {
  const bar = add(cell, "span");
  bar.className = "bar";
  [kept, saved].forEach((share) => (add(bar, "i").style.width = percent(share)));
}

/** @type {(view: View) => void} */
function showKinds({ data, part }) {
  const kinds = data.kinds ?? [];
  part("outlook").hidden = kinds.length === 0;
  const most = Math.max(1, ...kinds.map((kind) => Math.max(kind.before, kind.after)));
  for (const { name, scans, before, after, slower } of kinds) {
    const row = add(part("kinds"), "tr");
    const change = before > 0 ? `${after > before ? "+" : "−"}${percent(Math.abs(after / before - 1))}` : "–";
    [clip(name, 90), count(scans), bytes(before), bytes(after)].forEach((cell) => add(row, "td", cell));
    add(row, "td", slower ? `${change}, slower` : change).className = slower ? "slower" : "";
    addBar(add(row, "td"), after / most, Math.max(0, before - after) / most);
  }
  const lighter = (data.allKinds ?? 0) - kinds.length;
  part("lighter").textContent = lighter > 0 ? `Lighter kinds not shown: ${count(lighter)}, of which none gets slower.` : "";
}

/** @type {(view: View) => void} */
function showAdvice({ data, part }) {
  part("advice").hidden = !data.advice;
  part("verdict").textContent = `Advice: ${data.advice}`;
  data.reasons?.forEach((reason) => add(part("reasons"), "li", reason));
  for (const each of data.candidates ?? []) {
    const row = add(part("candidates"), "tr");
    const repaid = each.repaid_after_queries === null ? "–" : `${count(each.repaid_after_queries)} queries`;
    row.className = each.chosen ? "chosen" : "";
    [each.design, percent(each.share_read), percent(each.row_group_share_read), count(each.files_per_query),
      bytes(each.bytes_per_query), count(Math.round(each.requests_per_query)), count(each.partitions), repaid,
    ].forEach((cell) => add(row, "td", cell));
  }
}

/** @type {(view: View) => void} */
function showCharts({ data, part }) {
  if (data.fileBytes.length > 0) addHistogram(part("sizes"), "Files by size", data.fileBytes);
  if (data.partitionBytes.length > 0) addHistogram(part("sizes"), "Partitions by size", data.partitionBytes);
  part("health").hidden = data.history.length === 0;
  if (data.history.length > 0) {
    const ends = [data.history[0], data.history[data.history.length - 1]].map((commit) =>
      new Date(commit.time).toISOString().slice(0, 16).replace("T", " "));
    const history = part("history");
    addBars(history, "Data files at each commit", data.history.map((commit) => commit.files), ends, count);
    addBars(history, "Mean file size", data.history.map((commit) => commit.meanBytes), ends, bytes);
    addBars(history, "Delete files", data.history.map((commit) => commit.deleteFiles), ends, count);
  }
}

/** @type {(data: Table, place: number) => void} */
function showTable(data, place) {
  const template = /** @type {HTMLTemplateElement} */ (byId("table")).content.children[0];
  const article = byId("tables").appendChild(/** @type {HTMLElement} */ (template.cloneNode(true)));
  article.id = `table-${place + 1}`;
  /** @type {View} */
  const view = { data, part: (name) => /** @type {HTMLElement} */ (article.querySelector(`.${name}`)) };
  view.part("heading").hidden = !page.lake;
  view.part("name").textContent = `${place + 1}. ${data.table}`;
  view.part("about").textContent = `${data.summary}. Advice: ${data.advice}.`;
  const details = /** @type {HTMLDetailsElement} */ (article.querySelector("details"));
  details.open = !page.lake;
  details.addEventListener("toggle", paint);
  [showMaps, showKinds, showAdvice, showCharts].forEach((show) => show(view));
}

/** @type {(lake: Lake) => void} */
function showLake(lake) {
  const [headings, ...rows] = lake.cells;
  byId("lake").hidden = false;
  byId("best").hidden = rows.length === 0;
  const most = Math.max(1, ...lake.bars.map(([read]) => read));
  const head = add(byId("ranking"), "tr");
  [headings[0], "", ...headings.slice(1)].forEach((text) => add(head, "th", text.replace(/^./, (first) => first.toUpperCase())));
  rows.forEach(([name, ...cells], place) => {
    const row = add(byId("ranking"), "tr");
    const link = add(add(row, "td"), "a", name);
    if (place < page.tables.length) link.setAttribute("href", `#table-${place + 1}`);
    const [read, saved] = lake.bars[place];
    addBar(add(row, "td"), (read - saved) / most, saved / most);
    cells.forEach((cell) => add(row, "td", cell));
  });
  lake.rest.forEach((line) => add(byId("rest"), "li", line));
}

function paint() {
  painters.forEach((painter) => painter());
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
byId("theme").addEventListener("click", () => {
  const style = document.documentElement.style;
  style.colorScheme = (style.colorScheme ? style.colorScheme === "dark" : prefersDark.matches) ? "light" : "dark";
  paint();
});
prefersDark.addEventListener("change", paint);
addEventListener("resize", paint);

document.title = `${page.lake ? "What to fix first" : page.tables[0].table} · Cadastre`;
byId("title").textContent = page.lake?.headline ?? page.tables[0].table;
(page.lake?.scale ?? [page.tables[0].summary]).forEach((line) => add(byId("summary"), "p", line));
byId("learned").hidden = !page.tables.some((table) => table.learned);
if (page.lake) showLake(page.lake);
page.tables.forEach(showTable);
paint();
