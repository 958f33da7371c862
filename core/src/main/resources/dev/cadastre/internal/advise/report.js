// @ts-check
"use strict";

/**
 * @typedef {{rows: number[], edges: number[][], opened: string[]}} Drawing
 * @typedef {{time: number, operation: string, files: number, meanBytes: number, deleteFiles: number}} Commit
 * @typedef {{design: string, chosen: boolean, share_read: number, row_group_share_read: number,
 *   files_per_query: number, bytes_per_query: number, requests_per_query: number, partitions: number,
 *   repaid_after_queries: ?number}} Candidate
 * @typedef {{table: string, summary: string, columns: {name: string, ticks: string[]}[], queries: string[],
 *   now: Drawing, proposed?: Drawing, fileBytes: number[], partitionBytes: number[], history: Commit[],
 *   advice?: string, reasons?: string[], candidates?: Candidate[]}} Data
 * @typedef {{pen: CanvasRenderingContext2D, width: number, height: number}} Surface
 */

const STEPS = 1000;

/** @type {(id: string) => HTMLElement} */
const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

/** @type {(id: string) => HTMLSelectElement} */
const menu = (id) => /** @type {HTMLSelectElement} */ (byId(id));

/** @type {Data} */
const data = JSON.parse(byId("data").textContent ?? "");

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

/** @type {(id: string, drawing: Drawing) => void} */
function paintMap(id, drawing) {
  const { pen, width, height } = surface(byId(id));
  const [x, y, query] = ["x", "y", "query"].map((name) => Number(menu(name).value));
  const [left, top, wide, high] = [78, 8, width - 80, height - 30];
  data.columns[x].ticks.forEach((tick, i, all) => {
    pen.textAlign = i === 0 ? "left" : i === all.length - 1 ? "right" : "center";
    pen.fillText(clip(tick.replace(/ \d\d:.*/, ""), 12), left + (wide * i) / (all.length - 1), height - 6);
  });
  pen.textAlign = "right";
  data.columns[y].ticks.forEach((tick, i, all) =>
    pen.fillText(clip(tick.replace(/ \d\d:.*/, ""), 11), left - 6, top + high + 4 - (high * i) / (all.length - 1)));

  const bits = query < 0 ? "" : atob(drawing.opened[query]);
  const files = drawing.rows.map((_, file) => file);
  /** @type {(file: number) => boolean} */
  const isOpened = (file) => Boolean((bits.charCodeAt(file >> 3) >> (file & 7)) & 1);
  const opened = files.filter(isOpened);
  for (const lit of [false, true]) {
    const group = lit ? opened : files.filter((file) => !isOpened(file));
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
  /** @type {(some: number[]) => number} */
  const rows = (some) => some.reduce((sum, file) => sum + drawing.rows[file], 0);
  byId(`${id}-note`).textContent =
    query < 0
      ? `${count(files.length)} ${files.length === 1 ? "file" : "files"}`
      : `opens ${count(opened.length)} of ${count(files.length)} files, ${percent(rows(opened) / rows(files))} of the rows`;
}

/** @type {(parent: string, title: string, values: number[], ends: string[], label: (value: number) => string) => void} */
function addBars(parent, title, values, ends, label) {
  const figure = add(byId(parent), "figure");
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

/** @type {(title: string, sizes: number[]) => void} */
function addHistogram(title, sizes) {
  const bins = sizes.map((size) => Math.floor(4 * Math.log2(Math.max(1, size))));
  const low = bins.reduce((a, b) => Math.min(a, b)) - 4;
  const high = bins.reduce((a, b) => Math.max(a, b)) + 4;
  const counts = Array(high - low + 1).fill(0);
  bins.forEach((bin) => counts[bin - low]++);
  addBars("sizes", title, counts, [bytes(2 ** (low / 4)), bytes(2 ** ((high + 1) / 4))], count);
}

function showMaps() {
  byId("maps").hidden = data.columns.length === 0;
  byId("proposal").hidden = !data.proposed;
  for (const [id, initial] of /** @type {[string, number][]} */ ([["x", 0], ["y", 1]])) {
    data.columns.forEach((column, i) => menu(id).add(new Option(clip(column.name, 40), String(i))));
    menu(id).selectedIndex = Math.min(initial, data.columns.length - 1);
  }
  data.queries.forEach((text, i) => menu("query").add(new Option(clip(text, 160), String(i))));
  menu("query").selectedIndex = data.queries.length > 0 ? 1 : 0;
  ["x", "y", "query"].forEach((id) => menu(id).addEventListener("change", paint));
  if (data.columns.length > 0) {
    painters.push(() => paintMap("now", data.now), () => data.proposed && paintMap("proposed", data.proposed));
  }
}

function showAdvice() {
  byId("advice").hidden = !data.advice;
  byId("verdict").textContent = `Advice: ${data.advice}`;
  data.reasons?.forEach((reason) => add(byId("reasons"), "li", reason));
  for (const each of data.candidates ?? []) {
    const row = add(byId("candidates"), "tr");
    const repaid = each.repaid_after_queries === null ? "–" : `${count(each.repaid_after_queries)} queries`;
    row.className = each.chosen ? "chosen" : "";
    [each.design, percent(each.share_read), percent(each.row_group_share_read), count(each.files_per_query),
      bytes(each.bytes_per_query), count(Math.round(each.requests_per_query)), count(each.partitions), repaid,
    ].forEach((cell) => add(row, "td", cell));
  }
}

function showCharts() {
  if (data.fileBytes.length > 0) addHistogram("Files by size", data.fileBytes);
  if (data.partitionBytes.length > 0) addHistogram("Partitions by size", data.partitionBytes);
  byId("health").hidden = data.history.length === 0;
  if (data.history.length > 0) {
    const ends = [data.history[0], data.history[data.history.length - 1]].map((commit) =>
      new Date(commit.time).toISOString().slice(0, 16).replace("T", " "));
    addBars("history", "Data files at each commit", data.history.map((commit) => commit.files), ends, count);
    addBars("history", "Mean file size", data.history.map((commit) => commit.meanBytes), ends, bytes);
    addBars("history", "Delete files", data.history.map((commit) => commit.deleteFiles), ends, count);
  }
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

document.title = `${data.table} · Cadastre`;
byId("table").textContent = data.table;
byId("summary").textContent = data.summary;
showMaps();
showAdvice();
showCharts();
paint();
