// The modules and readings behind one activation, with their ages.

// Breadth first, so that each entry appears once, by its shortest way to `root`.
function chainOf(root) {
  const first = { activation: root, depth: 0, causes: [] };
  const [seen, open, followed] = [new Set(), [first], new Set([root])];
  for (const link of open) {
    for (const [entry, version, committed, by] of link.activation.inputs) {
      if (seen.has(entry)) continue;
      seen.add(entry);
      const activation = state.system.held.get(by);
      const cause = { entry, version, committed, by, activation, reader: link.activation, depth: link.depth + 1, causes: [] };
      link.causes.push(cause);
      if (activation && !followed.has(activation)) {
        followed.add(activation);
        open.push(cause);
      }
    }
  }
  const flatten = (link) => [link, ...link.causes.flatMap(flatten)];
  return flatten(first);
}

function explain(root) {
  state.chain = chainOf(root);
  const rows = state.chain.slice(1).map(({ entry, version, committed, by, activation, depth }) => {
    const name = element("span", { style: `padding-left: ${(depth - 1) * 14}px` }, `${depth > 1 ? "↳ " : ""}${state.system.entries[entry].name}`);
    const { module, outputs = [] } = activation ?? {};
    const label = module?.role === "source" ? `reading from ${module.name}` : module?.name;
    const writer = module ? badge(label, TONES[module.role]) : badge(by === null ? "set before" : "not in the report");
    const value = outputs.find(([written]) => written === entry)?.[1] ?? valueAt(state.system.entries[entry], committed);
    const text = shorten(words(value), 300);
    return row([name, writer, String(version), duration(Math.max(root.start - committed, 0)), element("code", { title: text }, text)]);
  });
  const fate = root.discard ? `, and was discarded: ${root.discard}` : "";
  byId("chain").replaceChildren(
    hint(`${root.module.name} began at ${root.start.toFixed(6)} s, took ${duration(root.end - root.start)}${fate}.`),
    element("table", {}, row(["entry", "written by", "version", "age", "value"], "th"), ...rows),
  );
  seek(root.start);
}

{
  const COMMANDS_SHOWN = 6;
  let commands = [];
  let shown = null;

  function draw() {
    const nearest = lastUpTo(commands, state.time, (command) => command.start);
    const first = clamp(nearest - COMMANDS_SHOWN / 2 + 1, 0, Math.max(commands.length - COMMANDS_SHOWN, 0));
    const chosen = state.chain[0]?.activation;
    // Rebuilding the buttons in each frame would swallow clicks while playing.
    if (shown === `${first} ${chosen?.id}`) return;
    shown = `${first} ${chosen?.id}`;
    const button = (command) => {
      const properties = { onclick: () => explain(command), ariaPressed: String(command === chosen) };
      return element("button", properties, `${command.module.name} ${seconds(command.start)}`);
    };
    byId("commands").replaceChildren(...commands.slice(first, first + COMMANDS_SHOWN).map(button));
  }

  function open(system) {
    // A command is what a sink was given. Sinks of queues are mostly logs.
    const sinks = system.modules.filter((module) => module.role === "sink");
    const effectors = sinks.filter((sink) => sink.inputs.some((entry) => !system.entries[entry].queue));
    const last = system.modules.filter((module) => module.held.length).slice(-1);
    const chosen = [effectors, sinks].find((modules) => modules.length) ?? last;
    commands = chosen.flatMap((module) => module.held).sort((a, b) => a.start - b.start);
    [shown, state.chain] = [null, []];
    byId("chain").replaceChildren(hint("Click a command above, or any activation in the timeline."));
  }

  panels.push({ open, draw });
}
