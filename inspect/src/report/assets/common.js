// What all panels share. Recorded text enters the page through text nodes only.

const recording = JSON.parse(document.getElementById("recording").textContent);
const state = { system: null, time: recording.start, from: recording.start, to: recording.end, chain: [] };
// Each has `open(system)`, called when a system is chosen, and may have `draw()`.
const panels = [];

const TONES = { source: "good", sink: "second", module: "accent" };
// The width of the names to the left of the timeline, which the plots line up with.
const GUTTER = 150;

const byId = (id) => document.getElementById(id);
const clamp = (value, least, most) => Math.min(Math.max(value, least), most);

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

const badge = (text, tone = "") => element("span", { className: `badge ${tone}` }, text);
const hint = (text) => element("p", { className: "hint" }, text);
const row = (cells, tag = "td") => element("tr", {}, ...cells.map((cell) => element(tag, {}, cell)));
const table = (rows) => element("table", {}, ...rows.map((cells) => row(cells)));
const seconds = (time) => `${time.toFixed(3)} s`;
const number = (value) => String(Number(value.toPrecision(5)));
const shorten = (text, length) => (text.length > length ? `${text.slice(0, length - 1)}…` : text);
const timeButton = (time) => element("button", { onclick: () => seek(time) }, seconds(time));

function duration(span) {
  if (span === 0) return "0";
  const [scale, unit] = span >= 1 ? [1, "s"] : span >= 1e-3 ? [1e3, "ms"] : span >= 1e-6 ? [1e6, "µs"] : [1e9, "ns"];
  return `${Number((span * scale).toPrecision(3))} ${unit}`;
}

// A value without JSON's quotes and outer braces.
function words(value, nested = false) {
  if (value === null || value === undefined) return "none";
  if (typeof value === "number") return Number.isInteger(value) ? String(value) : number(value);
  if (typeof value !== "object") return String(value);
  if (Array.isArray(value)) return `[${value.map((item) => words(item, true)).join(", ")}]`;
  const fields = Object.entries(value).map(([name, field]) => `${name}: ${words(field, true)}`).join(", ");
  return nested ? `{${fields}}` : fields;
}

// The index of the last item at or before `time`, or -1.
function lastUpTo(items, time, timeOf = (item) => item[0]) {
  let [low, high] = [0, items.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (timeOf(items[middle]) <= time) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

const valueAt = (entry, time) => entry?.history[lastUpTo(entry.history, time)]?.[1];
// Types that the report draws are known by their schema's title.
const entryOf = (kind) => state.system.entries.find((entry) => entry.kind === kind && entry.history.length);

function palette() {
  const style = getComputedStyle(document.documentElement);
  const names = ["ink", "faint", "line", "wash", "accent", "good", "warn", "bad", "second"];
  return Object.fromEntries(names.map((name) => [name, style.getPropertyValue(`--${name}`)]));
}

// A cleared canvas that is drawn on in CSS pixels.
function prepare(canvas) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px Inter, system-ui, sans-serif";
  pen.textBaseline = "middle";
  return { pen, width, height, colours: palette() };
}

const xOf = (time, width) => GUTTER + ((time - state.from) / (state.to - state.from)) * (width - GUTTER);
const timeAt = (x, width) => state.from + ((x - GUTTER) / (width - GUTTER)) * (state.to - state.from);

let drawing = false;
function redraw() {
  if (drawing) return;
  drawing = true;
  requestAnimationFrame(() => {
    drawing = false;
    panels.forEach((panel) => panel.draw?.());
  });
}

function view(from, span) {
  span = clamp(span, 1e-6, Math.max(recording.end - recording.start, 1e-6));
  state.from = Math.max(Math.min(from, recording.end - span), recording.start);
  state.to = state.from + span;
  redraw();
}

function seek(time) {
  state.time = clamp(time, recording.start, recording.end);
  const span = state.to - state.from;
  if (state.time < state.from || state.time > state.to) view(state.time - span / 2, span);
  redraw();
}
