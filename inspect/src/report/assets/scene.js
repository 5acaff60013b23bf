// The road and the traffic from above, around the driven vehicle.

{
  const SHADES = { verge: "#dde6d8", kerb: "#aeb9a9", lane: "#4b5563", mark: "#e5e7eb", own: "#38bdf8", goal: "#34d399" };
  // The view is this many lane widths across, whatever the vehicle's scale.
  const VIEW_LANES = 30;
  let zoom = 1;
  const paths = new WeakMap();

  const line = (points, path = new Path2D()) => {
    points.forEach(({ x, y }, index) => (index ? path.lineTo(x, y) : path.moveTo(x, y)));
    return path;
  };

  function roadPaths(road) {
    if (!paths.has(road)) {
      const marked = ({ id, left_neighbour: other }) => other && (other.same_direction || id < other.id);
      const widths = road.lanelets.map(({ left: [a], right: [b] }) => (a && b ? Math.hypot(a.x - b.x, a.y - b.y) : 0));
      paths.set(road, {
        lanes: road.lanelets.map(({ left, right }) => line([...left, ...right.toReversed(), ...left.slice(0, 1)])),
        marks: road.lanelets.filter(marked).reduce((path, lane) => line(lane.left, path), new Path2D()),
        laneWidth: widths.sort((a, b) => a - b)[widths.length >> 1],
      });
    }
    return paths.get(road);
  }

  function outline({ Rectangle: box, Circle: circle, Polygon: corners }) {
    const path = line(corners ?? []);
    if (circle) path.arc(circle.centre.x, circle.centre.y, circle.radius_m, 0, 2 * Math.PI);
    if (box) {
      const local = new Path2D();
      local.roundRect(-box.length_m / 2, -box.width_m / 2, box.length_m, box.width_m, box.width_m / 6);
      const [cos, sin] = [Math.cos(box.heading_rad), Math.sin(box.heading_rad)];
      path.addPath(local, new DOMMatrix([cos, sin, -sin, cos, box.centre.x, box.centre.y]));
    }
    return path;
  }

  // The kept values on either side of the slider, and how far it is from one to the other.
  function around(entry) {
    const index = Math.max(lastUpTo(entry.history, state.time), 0);
    const [[from, before], [to, after]] = [entry.history[index], entry.history[index + 1] ?? entry.history[index]];
    return [before, after, to > from ? clamp((state.time - from) / (to - from), 0, 1) : 0];
  }

  const between = (a, b, share) => ({ x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share });
  const turned = (a, b, share) => a + Math.atan2(Math.sin(b - a), Math.cos(b - a)) * share;

  function drawRoad(pen, { lanes, marks }, unit) {
    for (const [shade, width] of [[SHADES.kerb, 0.7], [SHADES.lane, 0.1]]) {
      [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [shade, shade, width * unit];
      lanes.forEach((lane) => (pen.fill(lane), pen.stroke(lane)));
    }
    [pen.strokeStyle, pen.lineWidth] = [SHADES.mark, 0.14 * unit];
    pen.setLineDash([2.5 * unit, 3.5 * unit]);
    pen.stroke(marks);
    pen.setLineDash([]);
  }

  function drawBody(pen, body, shade, unit) {
    const path = outline({ Rectangle: body });
    [pen.fillStyle, pen.strokeStyle, pen.lineWidth] = [shade, "#1f2937", 0.1 * unit];
    pen.fill(path);
    pen.stroke(path);
  }

  function draw() {
    const own = entryOf("VehicleState");
    if (!own) return;
    const { pen, width, height } = prepare(byId("scene"));
    const [before, after, share] = around(own);
    const centre = between(before.position, after.position, share);
    const heading_rad = turned(before.heading_rad, after.heading_rad, share);
    const road = valueAt(entryOf("Road"), state.time);
    const drawn = road && roadPaths(road);
    const unit = (drawn?.laneWidth || 3.6) / 3.6;
    const scale = (zoom * width) / (VIEW_LANES * 3.6 * unit);

    pen.fillStyle = SHADES.verge;
    pen.fillRect(0, 0, width, height);
    pen.save();
    pen.translate(width * 0.4, height / 2);
    pen.scale(scale, -scale);
    pen.rotate(-own.history[0][1].heading_rad);
    pen.translate(-centre.x, -centre.y);
    pen.lineJoin = "round";
    if (drawn) drawRoad(pen, drawn, unit);
    pen.fillStyle = `${SHADES.goal}66`;
    for (const destination of valueAt(entryOf("Mission"), state.time)?.destinations ?? []) {
      destination.area.forEach((shape) => pen.fill(outline(shape)));
    }
    const trail = own.history.slice(0, lastUpTo(own.history, state.time) + 1).map(([, past]) => past.position);
    [pen.strokeStyle, pen.lineWidth] = [`${SHADES.own}77`, 0.25 * unit];
    pen.stroke(line([...trail, centre]));
    pen.strokeStyle = "#fbbf24";
    pen.stroke(line(valueAt(entryOf("Trajectory"), state.time)?.path ?? []));

    const traffic = entryOf("Traffic");
    const [seen, next, part] = traffic ? around(traffic) : [{ objects: [] }];
    const labels = seen.objects.map(({ id, body }) => {
      const later = next.objects.find((object) => object.id === id)?.body ?? body;
      const at = between(body.centre, later.centre, part);
      drawBody(pen, { ...body, centre: at, heading_rad: turned(body.heading_rad, later.heading_rad, part) }, "#f3f4f6", unit);
      return [id, pen.getTransform().transformPoint(at), body.length_m * scale];
    });
    const size = recording.vehicle ?? { length_m: 4.5 * unit, width_m: 1.6 * unit };
    drawBody(pen, { ...size, centre, heading_rad }, SHADES.own, unit);
    pen.restore();

    [pen.fillStyle, pen.textAlign] = ["#1f2937", "center"];
    for (const [id, { x, y }, room] of labels) {
      if (pen.measureText(id).width < room) pen.fillText(id, x / devicePixelRatio, y / devicePixelRatio + 1);
    }
    const metres = 10 ** Math.floor(Math.log10(150 / scale));
    pen.textAlign = "left";
    pen.fillRect(14, height - 14, metres * scale, 2);
    pen.fillText(`${number(metres)} m`, 14, height - 26);
    pen.fillText(`${before.speed_mps.toFixed(1)} m/s · yellow: the planned trajectory`, 14, 18);
  }

  byId("scene-in").onclick = () => ((zoom *= 1.5), redraw());
  byId("scene-out").onclick = () => ((zoom /= 1.5), redraw());
  panels.push({ open: () => (byId("scene-panel").hidden = !entryOf("VehicleState")), draw });
}
