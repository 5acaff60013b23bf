// Any number on the board over time. A point that stands for many values shows their least and greatest.

{
  const FIRST_PLOTS = ["state.speed_mps", "state.steering_rad", "command.input.acceleration_mps2"];
  let [all, plots] = [[], []];

  function drawPlot({ points, canvas, output }) {
    const { pen, width, height, colours } = prepare(canvas);
    const visible = points.slice(Math.max(lastUpTo(points, state.from), 0), lastUpTo(points, state.to) + 2);
    const least = Math.min(...visible.map((point) => point[1]));
    const most = Math.max(...visible.map((point) => point[2]));
    const yOf = (value) => (most > least ? 8 + ((most - value) / (most - least)) * (height - 16) : height / 2);
    pen.textAlign = "right";
    for (const value of new Set([least, most])) {
      pen.fillStyle = colours.line;
      pen.fillRect(GUTTER, yOf(value), width, 1);
      pen.fillStyle = colours.faint;
      pen.fillText(number(value), GUTTER - 10, yOf(value));
    }
    pen.rect(GUTTER, 0, width, height);
    pen.clip();
    pen.beginPath();
    // A value holds until the next is written.
    visible.forEach(([time, low, high, last], index) => {
      const [x, until] = [time, visible[index + 1]?.[0] ?? recording.end].map((at) => clamp(xOf(at, width), 0, width + 9));
      pen.lineTo(x, yOf(low));
      pen.lineTo(x, yOf(high));
      pen.lineTo(x, yOf(last));
      pen.lineTo(until, yOf(last));
    });
    [pen.strokeStyle, pen.lineWidth, pen.lineJoin, pen.fillStyle] = [colours.accent, 1.5, "round", colours.ink];
    pen.stroke();
    pen.fillRect(xOf(state.time, width), 0, 1, height);
    const [, low, high] = points[lastUpTo(points, state.time)] ?? [];
    output.value = low === undefined ? "" : low === high ? number(low) : `${number(low)} to ${number(high)}`;
  }

  function add({ name, points }) {
    const [canvas, output] = [element("canvas"), element("output")];
    const plot = { points, canvas, output };
    const remove = () => (box.remove(), plots.splice(plots.indexOf(plot), 1));
    const box = element("div", {}, element("h3", {}, name, output, element("button", { onclick: remove, ariaLabel: "Remove" }, "×")), canvas);
    canvas.onclick = ({ offsetX }) => seek(timeAt(offsetX, canvas.clientWidth));
    byId("plots").append(box);
    plots.push(plot);
    redraw();
  }

  function open(system) {
    [all, plots] = [system.entries.flatMap((entry) => entry.series), []];
    byId("plots").replaceChildren();
    byId("series").replaceChildren(new Option("Add a plot…"), ...all.map(({ name }) => new Option(name)));
    const known = FIRST_PLOTS.flatMap((name) => all.filter((series) => series.name === name));
    (known.length ? known : all.filter(({ points }) => points.length > 2).slice(0, 3)).forEach(add);
  }

  byId("series").onchange = ({ target }) => {
    if (target.selectedIndex > 0) add(all[target.selectedIndex - 1]);
    target.selectedIndex = 0;
  };
  panels.push({ open, draw: () => plots.forEach(drawPlot) });
}
