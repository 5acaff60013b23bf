// Draws the road and what is on it, from plain values. The report and the live view share it.

const { drawMap, laneWidthOf } = (() => {
  const SHADES = { verge: "#dde6d8", kerb: "#aeb9a9", lane: "#4b5563", mark: "#e5e7eb", own: "#38bdf8", goal: "#34d399" };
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

  // `unit` is what stands for a metre of a full-size car, and `anchor` how far across the centre lies.
  // Returns the transform from the map to the canvas's pixels.
  function drawMap(pen, { width, height, scale, unit, centre, anchor, turn_rad }, scene) {
    pen.fillStyle = SHADES.verge;
    pen.fillRect(0, 0, width, height);
    pen.save();
    pen.translate(width * anchor, height / 2);
    pen.scale(scale, -scale);
    pen.rotate(-turn_rad);
    pen.translate(-centre.x, -centre.y);
    pen.lineJoin = "round";
    if (scene.road) drawRoad(pen, roadPaths(scene.road), unit);
    pen.fillStyle = `${SHADES.goal}66`;
    for (const { area } of scene.mission?.destinations ?? []) area.forEach((shape) => pen.fill(outline(shape)));
    [pen.strokeStyle, pen.lineWidth] = [`${SHADES.own}77`, Math.max(0.25 * unit, 2 / scale)];
    pen.stroke(line(scene.trail));
    pen.strokeStyle = "#fbbf24";
    pen.stroke(line(scene.path ?? []));
    scene.bodies?.forEach((body) => drawBody(pen, body, "#f3f4f6", unit));
    pen.fillStyle = "#ef4444";
    scene.returns?.forEach(({ x, y }) => pen.fillRect(x - 1 / scale, y - 1 / scale, 2 / scale, 2 / scale));
    if (scene.own) drawBody(pen, scene.own, SHADES.own, unit);
    const transform = pen.getTransform();
    pen.restore();

    const metres = 10 ** Math.floor(Math.log10(150 / scale));
    [pen.fillStyle, pen.textAlign] = ["#1f2937", "left"];
    pen.fillRect(14, height - 14, metres * scale, 2);
    pen.fillText(`${metres} m`, 14, height - 26);
    return transform;
  }

  return { drawMap, laneWidthOf: (road) => roadPaths(road).laneWidth };
})();
