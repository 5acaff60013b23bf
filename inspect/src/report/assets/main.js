// The overview, the slider, and the choice of system.

{
  const [slider, play] = [byId("slider"), byId("play")];
  let playing = null;

  function unpack(system) {
    system.held = new Map();
    system.modules.forEach((module) => (module.held = []));
    for (const [id, index, start, end, discard, inhibited, inputs, outputs] of system.activations) {
      const activation = { id, module: system.modules[index], start, end, discard, inhibited, inputs, outputs };
      system.held.set(id, activation);
      activation.module.held.push(activation);
    }
  }

  function open(system) {
    state.system = system;
    const total = (count) => system.modules.reduce((sum, module) => sum + module[count], 0).toLocaleString("en");
    const tiles = [
      [duration(recording.end - recording.start), "recorded"],
      [system.ticks.toLocaleString("en"), `ticks of ${duration(system.tick)}`],
      [system.skipped.toLocaleString("en"), "skipped"],
      [total("activations"), `activations of ${system.modules.length} modules`],
      [total("discards"), "discarded"],
    ];
    byId("tiles").replaceChildren(...tiles.map(([figure, name]) => element("div", {}, element("b", {}, figure), name)));
    const notes = [...recording.notes, ...system.notes];
    byId("notes").replaceChildren(...notes.map((note) => element("p", {}, badge("note", "warn"), ` ${note}`)));
    panels.forEach((panel) => panel.open?.(system));
    redraw();
  }

  function setPlaying(on) {
    cancelAnimationFrame(playing);
    [playing, play.textContent] = [null, on ? "Pause" : "Play"];
    let before = performance.now();
    const step = (now) => {
      seek(state.time + Math.max(now - before, 0) / 1000);
      before = now;
      if (state.time < recording.end) playing = requestAnimationFrame(step);
      else setPlaying(false);
    };
    if (on && state.time >= recording.end) seek(recording.start);
    if (on) playing = requestAnimationFrame(step);
  }

  document.title = byId("title").textContent = recording.title;
  byId("subtitle").textContent = recording.subtitle;
  Object.assign(slider, { min: recording.start, max: recording.end, oninput: () => seek(slider.valueAsNumber) });
  play.onclick = () => setPlaying(playing === null);
  byId("system").append(...recording.systems.map(({ name }) => new Option(name)));
  byId("system").hidden = recording.systems.length < 2;
  byId("system").onchange = ({ target }) => open(recording.systems[target.selectedIndex]);
  addEventListener("resize", redraw);
  matchMedia("(prefers-color-scheme: dark)").onchange = redraw;
  panels.unshift({ draw: () => ([slider.value, byId("clock").value] = [state.time, seconds(state.time)]) });

  recording.systems.forEach(unpack);
  view(recording.start, Infinity);
  open(recording.systems[0]);
}
