// Three columns: the modules that write, the entries, and the modules that read.

{
  const [WIDTH, BOX, PITCH] = [640, 130, 23];

  function shape(tag, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
    node.append(...children);
    return node;
  }

  // Puts each item near the mean place of those that it is linked to, which untangles the lines.
  function sortedBy(items, places) {
    const mean = (values) => values.reduce((sum, value) => sum + value, 0) / (values.length || 1);
    return items.map((item) => [mean(places(item)), item]).sort(([a], [b]) => a - b).map(([, item]) => item);
  }

  function open({ modules, entries }) {
    const writersOf = entries.map(() => []);
    const writers = modules.filter((module) => module.writes.length).sort((a, b) => (b.role === "source") - (a.role === "source"));
    writers.forEach((module, place) => module.writes.forEach((entry) => writersOf[entry].push(place)));
    const board = sortedBy(entries, (entry) => writersOf[entries.indexOf(entry)]);
    const places = entries.map((entry) => board.indexOf(entry));
    const readers = sortedBy(modules.filter((module) => module.inputs.length), (module) => module.inputs.map((entry) => places[entry]));
    const columns = [writers, board, readers];
    const height = Math.max(...columns.map((column) => column.length)) * PITCH;
    const left = (column) => (column * (WIDTH - BOX)) / 2;
    const middle = (column, item) => ((columns[column].indexOf(item) + 0.5) * height) / columns[column].length;

    const links = [];
    const link = (column, from, to, kind) => {
      const [x, y, toX, toY] = [left(column) + BOX, middle(column, from), left(column + 1), middle(column + 1, to)];
      const path = shape("path", { class: kind, d: `M${x} ${y}C${(x + toX) / 2} ${y} ${(x + toX) / 2} ${toY} ${toX} ${toY}` });
      links.push({ path, ends: [from, to] });
    };
    writers.forEach((module) => module.writes.forEach((entry) => link(0, module, entries[entry], "write")));
    readers.forEach((module) => module.inputs.forEach((entry) => link(1, entries[entry], module, module.triggers.includes(entry) ? "trigger" : "read")));

    const light = (item) => links.forEach(({ path, ends }) => path.classList.toggle("lit", ends.includes(item)));
    const box = (column, item) => {
      const group = shape(
        "g",
        { class: TONES[item.role] ?? "", transform: `translate(${left(column)} ${middle(column, item)})` },
        shape("title", {}, item.name),
        shape("rect", { y: -9.5, width: BOX, height: 19, rx: item.role ? 9.5 : 3 }),
        shape("text", { x: BOX / 2 }, shorten(item.name, 20)),
      );
      [group.onpointerenter, group.onpointerleave] = [() => light(item), () => light(null)];
      return group;
    };
    const boxes = columns.flatMap((items, column) => items.map((item) => box(column, item)));
    byId("wiring").replaceChildren(shape("svg", { viewBox: `0 0 ${WIDTH} ${height}` }, ...links.map(({ path }) => path), ...boxes));
  }

  panels.push({ open });
}
