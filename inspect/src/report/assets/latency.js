// Histograms over the whole recording, with both axes logarithmic so that one outlier shows.

{
  const MAX_HISTOGRAMS = 40;
  let charts = [];

  function drawChart({ canvas, histogram: { bins } }) {
    const { pen, width, height, colours } = prepare(canvas);
    // A bin is a quarter of an octave of nanoseconds. The axis has whole decades.
    const decades = (bin) => (bin / 4) * Math.log10(2);
    const [first, last] = [Math.floor(decades(bins[0][0])), Math.ceil(decades(bins.at(-1)[0] + 1))];
    const x = (decade) => ((decade - first) / (last - first)) * width;
    const [floor, tallest] = [height - 18, Math.max(...bins.map(([, count]) => count))];
    pen.fillStyle = colours.accent;
    for (const [bin, count] of bins) {
      const tall = (Math.log1p(count) / Math.log1p(tallest)) * (floor - 4);
      pen.fillRect(x(decades(bin)), floor - tall, Math.max(x(decades(bin + 1)) - x(decades(bin)) - 1, 1), tall);
    }
    pen.fillStyle = colours.faint;
    pen.fillRect(0, floor, width, 1);
    for (let decade = first; decade <= last; decade += Math.ceil((last - first) / 3)) {
      pen.textAlign = decade === first ? "left" : decade === last ? "right" : "center";
      pen.fillText(decade ? duration(10 ** (decade - 9)) : "0", x(decade), floor + 11);
    }
  }

  function open({ modules, lateness }) {
    const titled = [
      ["Tick lateness", lateness],
      ...modules.map(({ name, ages }) => [`Reading to ${name}`, ages]),
      ...modules.map(({ name, durations }) => [name, durations]),
    ];
    const drawn = titled.filter(([, histogram]) => histogram.max > 0).slice(0, MAX_HISTOGRAMS);
    charts = drawn.map(([title, histogram]) => ({ title, histogram, canvas: element("canvas") }));
    const boxes = charts.map(({ title, canvas, histogram: { p50, p99, max } }) => {
      const figures = `p50 ${duration(p50)} · p99 ${duration(p99)} · max ${duration(max)}`;
      return element("div", {}, element("h3", {}, title), element("p", {}, figures), canvas);
    });
    byId("histograms").replaceChildren(...boxes);
    const rows = modules.map(({ name, activations, discards, deadline, durations: { p50, p99, max } }) => {
      const times = [p50, p99, max].map((time) => (activations ? duration(time) : "–"));
      const discarded = discards ? badge(discards.toLocaleString("en"), "warn") : "0";
      return row([name, activations.toLocaleString("en"), discarded, ...times, deadline === null ? "–" : duration(deadline)]);
    });
    byId("modules").replaceChildren(row(["module", "activations", "discarded", "p50", "p99", "longest", "deadline"], "th"), ...rows);
  }

  panels.push({ open, draw: () => charts.forEach(drawChart) });
}
