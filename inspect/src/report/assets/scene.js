// The road and the traffic from above, around the driven vehicle.

{
  // The view is this many lane widths across, whatever the vehicle's scale.
  const VIEW_LANES = 30;
  let zoom = 1;

  // The kept values on either side of the slider, and how far it is from one to the other.
  function around(entry) {
    const index = Math.max(lastUpTo(entry.history, state.time), 0);
    const [[from, before], [to, after]] = [entry.history[index], entry.history[index + 1] ?? entry.history[index]];
    return [before, after, to > from ? clamp((state.time - from) / (to - from), 0, 1) : 0];
  }

  const between = (a, b, share) => ({ x: a.x + (b.x - a.x) * share, y: a.y + (b.y - a.y) * share });
  const turned = (a, b, share) => a + Math.atan2(Math.sin(b - a), Math.cos(b - a)) * share;

  function draw() {
    const own = entryOf("VehicleState");
    if (!own) return;
    const { pen, width, height } = prepare(byId("scene"));
    const [before, after, share] = around(own);
    const centre = between(before.position, after.position, share);
    const heading_rad = turned(before.heading_rad, after.heading_rad, share);
    const road = valueAt(entryOf("Road"), state.time);
    const size = recording.vehicle;
    const unit = size ? size.length_m / 4.5 : ((road && laneWidthOf(road)) || 3.6) / 3.6;
    const scale = (zoom * width) / (VIEW_LANES * 3.6 * unit);

    const trail = own.history.slice(0, lastUpTo(own.history, state.time) + 1).map(([, past]) => past.position);
    const traffic = entryOf("Traffic");
    const [seen, next, part] = traffic ? around(traffic) : [{ objects: [] }];
    const bodies = seen.objects.map(({ id, body }) => {
      const later = next.objects.find((object) => object.id === id)?.body ?? body;
      const heading_rad = turned(body.heading_rad, later.heading_rad, part);
      return { ...body, id, centre: between(body.centre, later.centre, part), heading_rad };
    });
    const view = { width, height, scale, unit, centre, anchor: 0.4, turn_rad: own.history[0][1].heading_rad };
    const transform = drawMap(pen, view, {
      road,
      bodies,
      mission: valueAt(entryOf("Mission"), state.time),
      trail: [...trail, centre],
      path: valueAt(entryOf("Trajectory"), state.time)?.path,
      own: { ...(size ?? { length_m: 4.5 * unit, width_m: 1.6 * unit }), centre, heading_rad },
    });

    pen.textAlign = "center";
    for (const { id, centre: at, length_m } of bodies) {
      const { x, y } = transform.transformPoint(at);
      if (pen.measureText(id).width < length_m * scale) pen.fillText(id, x / devicePixelRatio, y / devicePixelRatio + 1);
    }
    pen.textAlign = "left";
    pen.fillText(`${before.speed_mps.toFixed(1)} m/s · yellow: the planned trajectory`, 14, 18);
  }

  byId("scene-in").onclick = () => ((zoom *= 1.5), redraw());
  byId("scene-out").onclick = () => ((zoom /= 1.5), redraw());
  panels.push({ open: () => (byId("scene-panel").hidden = !entryOf("VehicleState")), draw });
}
