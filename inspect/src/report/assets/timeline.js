// One row for each module: its activations where the report holds each one, and else their density.

{
  const [ROW, AXIS, MAX_ROWS] = [22, 24, 200];
  const canvas = byId("timeline");
  let rows = [];

  const startOf = (activation) => activation.start;
  const hasDetail = (from, to) => state.system.windows.some(([first, last]) => first <= from && to <= last);

  function drawAxis({ pen, width, height, colours }) {
    const wanted = ((state.to - state.from) * 110) / (width - GUTTER);
    const decade = 10 ** Math.floor(Math.log10(wanted));
    const step = decade * [1, 2, 5, 10].find((factor) => decade * factor >= wanted);
    const digits = clamp(-Math.floor(Math.log10(step) + 1e-9), 0, 9);
    for (let mark = Math.ceil(state.from / step); mark * step <= state.to; mark++) {
      const x = xOf(mark * step, width);
      pen.fillStyle = colours.line;
      pen.fillRect(x, 4, 1, height);
      pen.fillStyle = colours.faint;
      pen.fillText(`${(mark * step).toFixed(digits)} s`, x + 5, 11);
    }
  }

  function drawRow({ pen, width, colours }, module, top) {
    const bar = (from, to, colour, alpha) => {
      const left = Math.max(xOf(from, width), GUTTER - 9);
      [pen.fillStyle, pen.globalAlpha] = [colour, alpha];
      pen.fillRect(left, top + 4, Math.max(Math.min(xOf(to, width), width) - left, 1.5), ROW - 8);
    };
    const own = colours[TONES[module.role]];
    for (const [from, to, discards] of module.load) {
      if (to < state.from || from > state.to || hasDetail(from, to)) continue;
      bar(from, to, discards ? colours.warn : own, discards ? 1 : 0.3);
    }
    let drawnTo = -Infinity;
    const visible = module.held.slice(Math.max(lastUpTo(module.held, state.from, startOf), 0), lastUpTo(module.held, state.to, startOf) + 1);
    for (const { start, end } of visible) {
      // Thousands can share a pixel.
      if (xOf(end, width) < drawnTo) continue;
      bar(start, end, own, state.chain.length ? 0.65 : 1);
      drawnTo = xOf(end, width) + 1;
    }
    for (const { start, end, discard, inhibited } of visible) {
      if (discard) bar(start, end, inhibited === null ? colours.bad : colours.warn, 1);
      if (inhibited !== null) bar(inhibited, inhibited, colours.bad, 1);
    }
    pen.globalAlpha = 1;
  }

  function drawMarks({ pen, width, height, colours }) {
    const middle = (module) => AXIS + (rows.indexOf(module) + 0.5) * ROW;
    pen.fillStyle = `${colours.bad}33`;
    for (const [from, to] of state.system.gaps) pen.fillRect(xOf(from, width), AXIS, Math.max(xOf(to, width) - xOf(from, width), 2), height);
    for (const { time, module, routine } of state.system.incidents) {
      const [x, y] = [xOf(time, width), middle(state.system.modules[module])];
      pen.fillStyle = routine ? colours.warn : colours.bad;
      pen.fill(new Path2D(routine ? `M${x} ${y - 6}l3-5h-6z` : `M${x} ${y - 7}l7 7l-7 7l-7-7z`));
    }
    [pen.strokeStyle, pen.fillStyle] = [colours.ink, colours.ink];
    for (const { activation, reader } of state.chain.filter((link) => link.activation)) {
      const [x, y] = [xOf(activation.end, width), middle(activation.module)];
      pen.fill(new Path2D(`M${x - 3} ${y}a3 3 0 1 0 6 0a3 3 0 1 0-6 0`));
      if (reader) pen.stroke(new Path2D(`M${x} ${y}L${xOf(reader.start, width)} ${middle(reader.module)}`));
    }
    pen.fillRect(xOf(state.time, width), AXIS - 4, 1, height);
  }

  function draw() {
    const sheet = prepare(canvas);
    const { pen, height, colours } = sheet;
    drawAxis(sheet);
    rows.forEach((module, index) => drawRow(sheet, module, AXIS + index * ROW));
    drawMarks(sheet);
    pen.clearRect(0, 0, GUTTER - 4, height);
    pen.fillStyle = colours.ink;
    rows.forEach(({ name }, index) => pen.fillText(shorten(name, 22), 0, AXIS + (index + 0.5) * ROW, GUTTER - 10));
  }

  function zoom(factor, time = clamp(state.time, state.from, state.to)) {
    view(time - (time - state.from) * factor, (state.to - state.from) * factor);
  }

  function click({ offsetX, offsetY }) {
    const time = timeAt(offsetX, canvas.clientWidth);
    const held = rows[Math.floor((offsetY - AXIS) / ROW)]?.held ?? [];
    const reach = timeAt(offsetX + 6, canvas.clientWidth) - time;
    const index = lastUpTo(held, time, startOf);
    const distance = ({ start, end }) => Math.max(start - time, time - end);
    const [nearest] = held.slice(Math.max(index, 0), index + 2).sort((a, b) => distance(a) - distance(b));
    if (nearest && distance(nearest) < reach) explain(nearest);
    else seek(time);
  }

  let grab = null;
  canvas.onpointerdown = ({ offsetX, pointerId }) => {
    grab = { x: offsetX, from: state.from, moved: false };
    canvas.setPointerCapture(pointerId);
  };
  canvas.onpointermove = ({ offsetX }) => {
    if (!grab || !(grab.moved ||= Math.abs(offsetX - grab.x) > 3)) return;
    const span = state.to - state.from;
    view(grab.from + ((grab.x - offsetX) / (canvas.clientWidth - GUTTER)) * span, span);
  };
  canvas.onpointerup = (event) => {
    if (grab && !grab.moved) click(event);
    grab = null;
  };
  canvas.onpointercancel = () => (grab = null);
  canvas.onwheel = (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(clamp(event.deltaY, -50, 50) / 100), timeAt(event.offsetX, canvas.clientWidth));
  };
  byId("zoom-in").onclick = () => zoom(1 / 3);
  byId("zoom-out").onclick = () => zoom(3);
  byId("zoom-all").onclick = () => view(recording.start, Infinity);

  function open(system) {
    const rank = ({ role }) => ["source", "module", "sink"].indexOf(role);
    rows = system.modules.filter((module) => module.activations).sort((a, b) => rank(a) - rank(b)).slice(0, MAX_ROWS);
    canvas.style.height = `${AXIS + rows.length * ROW}px`;
    const told = ({ time, module, text }) => {
      return [timeButton(time), element("span", {}, element("b", {}, system.modules[module]?.name ?? "control unit"), ` ${text}`)];
    };
    const [faults, routine] = [false, true].map((kind) => system.incidents.filter((one) => one.routine === kind).map(told));
    const rest = element("details", { hidden: !routine.length }, element("summary", {}, `Misses and demotions (${routine.length})`), table(routine));
    byId("incidents").replaceChildren(faults.length ? table(faults) : hint("None."), rest);
  }

  panels.push({ open, draw });
}
