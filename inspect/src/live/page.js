// Asks for the vehicle's state a few times a second. All that comes from it is set as text.

const PERIOD_MS = 200;
// Old news must not look like the present.
const STALE_MS = 1500;
const TRAIL_POINTS = 3000;
const [headline, canvas, facts, modules] = ["headline", "map", "facts", "modules"].map((id) => document.getElementById(id));
let [stage, trail, lastTime, lastNews] = [null, [], -1, performance.now()];

const load = async (path) => (await fetch(path, { signal: AbortSignal.timeout(3000) })).json();

function element(tag, className, ...children) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

function draw({ caption: { state, returns }, path, mission, traffic }) {
  const { clientWidth: width, clientHeight: height } = canvas;
  [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  if (state) trail = [...trail.slice(-TRAIL_POINTS), state.position];
  const centre = state?.position ?? stage.road.lanelets[0]?.left[0] ?? { x: 0, y: 0 };
  const unit = stage.vehicle.length_m / 4.5;
  const scale = Math.min(width, height) / (unit * (stage.vehicle.length_m < 2 ? 130 : 90));
  drawMap(pen, { width, height, scale, unit, centre, anchor: 0.5, turn_rad: 0 }, {
    road: stage.road, mission, trail, path, returns,
    bodies: traffic?.objects.map(({ body }) => body),
    own: state && { ...stage.vehicle, centre, heading_rad: state.heading_rad },
  });
}

function show(now) {
  [headline.textContent, headline.className] = [now.caption.headline, now.caption.well ? "good" : "warn"];
  facts.replaceChildren(...now.caption.facts.map(([name, fact]) => element("tr", "", element("th", "", name), element("td", "", fact))));
  modules.replaceChildren(...now.modules.map(({ name, lost, misses, faults }) => {
    const news = [lost && "lost", faults && `${faults} faults`, misses && `${misses} late`].filter(Boolean);
    return element("span", `badge ${lost || faults ? "bad" : misses ? "warn" : "good"}`, [name, ...news].join(" · "));
  }));
  draw(now);
}

async function refresh() {
  try {
    const now = await load("now.json");
    // An earlier time means another run, perhaps on another route.
    if (!stage || now?.time_s < lastTime) [stage, trail] = [await load("stage.json"), []];
    if (now && now.time_s !== lastTime) {
      [lastTime, lastNews] = [now.time_s, performance.now()];
      show(now);
    }
  } catch (error) {
    console.warn(error);
  }
  setTimeout(refresh, PERIOD_MS);
}

setInterval(() => {
  const silent_ms = performance.now() - lastNews;
  if (silent_ms < STALE_MS) return;
  [headline.textContent, headline.className] = [`No news from the vehicle for ${Math.round(silent_ms / 1000)} s`, "bad"];
}, PERIOD_MS);
refresh();
