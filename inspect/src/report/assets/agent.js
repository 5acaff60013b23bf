// The agent's goals, agenda and decisions, and the whole board, at the slider's time.

{
  const DECISIONS_SHOWN = 4;
  const MAX_BOARD_ROWS = 200;

  // An enum's variant with its content, as in "Reach Mission 0".
  function phrase(value) {
    const [first, ...others] = value !== null && typeof value === "object" ? Object.entries(value) : [];
    return first && !others.length && /^[A-Z]/.test(first[0]) ? `${first[0]} ${phrase(first[1])}` : words(value, true);
  }

  function goals({ live = [], ended = [] }) {
    const describe = ({ id, wish, setback }) => `${id} · ${phrase(wish?.aim)}${setback ? `, after ${phrase(setback)}` : ""}`;
    return [
      ...live.map((goal) => [goal.suspended ? badge("suspended", "warn") : badge("active", "accent"), describe(goal)]),
      ...ended.map(([goal, end]) => [badge(String(end).toLowerCase(), end === "Achieved" ? "good" : ""), describe(goal)]),
    ];
  }

  function agenda({ items = [] }) {
    return items.map(({ id, step, due }) => {
      const action = (step?.Do ?? step?.Keep)?.[0];
      const status = due === null ? badge("waits") : id?.origin?.Trigger ? badge("adapts", "second") : badge("due", "accent");
      return [status, `${phrase(action ?? step)} · goal ${id?.goal}`];
    });
  }

  function decisions({ history }) {
    const told = history.slice(0, lastUpTo(history, state.time) + 1).slice(-DECISIONS_SHOWN).reverse();
    return told.map(([time, { text }]) => [`${time.toFixed(1)} s`, text]);
  }

  function draw() {
    const parts = [
      ["Goals", entryOf("Goals"), (entry) => goals(valueAt(entry, state.time) ?? {})],
      ["Agenda", entryOf("Agenda"), (entry) => agenda(valueAt(entry, state.time) ?? {})],
      ["Latest decisions", entryOf("Decision"), decisions],
    ];
    const shown = parts.filter(([, entry]) => entry);
    byId("agent").replaceChildren(...shown.flatMap(([title, entry, rows]) => [element("h3", {}, title), table(rows(entry))]));

    const written = state.system.entries.filter((entry) => entry.history.length).slice(0, MAX_BOARD_ROWS);
    const cell = (entry) => element("code", {}, entry.kind === "Road" ? "drawn above" : shorten(words(valueAt(entry, state.time)), 160));
    byId("board").replaceChildren(table(written.map((entry) => [entry.name, cell(entry)])));
  }

  function open() {
    byId("agent-panel").hidden = !entryOf("Goals");
  }

  panels.push({ open, draw });
}
