// Three ways of putting hypothesis space on a page: a box that turns, a plane and a line.
// A view has `axes` (the hypotheses shown), `backdrop` (its grid and titles), `basis` (the pixels that one unit of
// each axis moves right and down), `leftmost` (where its tick labels end) and
// `place(point, study)`, which gives [x, y, depth], or null for no place.
"use strict";

const PANEL = { width: 560, height: 470, top: 46 };

const stroke = (from, to, colour, more = {}) =>
  svg("line", { x1: from[0], y1: from[1], x2: to[0], y2: to[1], stroke: colour, ...more });
const caption = ([x, y], text, more = {}) =>
  svg("text", { x, y, fill: MUTED, "font-size": 12, "text-anchor": "middle", dy: "0.35em", ...more }, text);
const axisTitle = (at, text, angle = 0) =>
  caption(at, shorten(text, 40), {
    fill: INK,
    "font-size": 13,
    transform: `rotate(${angle} ${at[0]} ${at[1]})`,
  });
const gridColour = (tick) => (tick ? GRID : "#a7afba");
const tickLabel = (tick) => String(tick).replace("-", "−");

// A range that holds the values and 0, with round ticks. All axes share it, so that shapes are true.
function scaleOf(values, titles) {
  const [least, most] = [
    values.reduce((a, b) => Math.min(a, b), 0),
    values.reduce((a, b) => Math.max(a, b), 0.1),
  ];
  const [low, high] = [least - 0.06 * (most - least), most + 0.06 * (most - least)];
  const step = [0.05, 0.1, 0.2, 0.5].find((size) => high - low <= 6 * size) ?? 1;
  const [first, last] = [Math.ceil(low / step), Math.floor(high / step)];
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => Number(((first + i) * step).toFixed(2)));
  return { low, high, ticks, titles };
}

function boxView(axes, { low, high, ticks, titles }, { turn, tilt }) {
  const unit = 262 / (high - low);
  const right = [Math.cos(turn), -Math.sin(turn), 0];
  const away = [Math.sin(turn) * Math.cos(tilt), Math.cos(turn) * Math.cos(tilt), -Math.sin(tilt)];
  const up = [Math.sin(turn) * Math.sin(tilt), Math.cos(turn) * Math.sin(tilt), Math.cos(tilt)];
  const along = (direction, p) => direction.reduce((sum, x, i) => sum + x * (p[i] - (low + high) / 2), 0);
  const project = (p) => [292 + unit * along(right, p), 236 - unit * along(up, p), along(away, p)];
  const far = away.map((x) => (x > 0 ? high : low));
  const near = away.map((x) => (x > 0 ? low : high));
  const backdrop = [];

  for (const wall of [0, 1, 2]) {
    const [a, b] = [0, 1, 2].filter((axis) => axis !== wall);
    const at = (u, v) => project(Object.assign([], { [wall]: far[wall], [a]: u, [b]: v })).slice(0, 2);
    const corners = [at(low, low), at(low, high), at(high, high), at(high, low)];
    backdrop.push(
      svg("polygon", {
        points: corners.join(" "),
        stroke: GRID,
        fill: ["#f8f9fb", "#fbfcfd", "#f3f5f8"][wall],
      }),
    );
    for (const tick of ticks) {
      backdrop.push(
        stroke(at(tick, low), at(tick, high), gridColour(tick)),
        stroke(at(low, tick), at(high, tick), gridColour(tick)),
      );
    }
  }

  // The floor's axes are labelled on its near edges, and the upright one on the leftmost edge.
  const sides = [
    [near[0], far[1], low],
    [far[0], near[1], low],
  ];
  const edges = [
    [low, near[1], low],
    [near[0], low, low],
    sides.sort((p, q) => project(p)[0] - project(q)[0])[0],
  ];
  edges.forEach((corner, axis) => {
    const at = (tick) => project(corner.with(axis, tick));
    const [from, to] = [at(low), at(high)];
    const slope = axis === 2 ? -Math.PI / 2 : Math.atan((to[1] - from[1]) / (to[0] - from[0]));
    const middle = at((low + high) / 2);
    const normal = [-Math.sin(slope), Math.cos(slope)];
    const side = Math.sign(normal[0] * (middle[0] - 292) + normal[1] * (middle[1] - 236));
    const outside = ([x, y], by) => [x + side * by * normal[0], y + side * by * normal[1]];
    backdrop.push(
      stroke(from, to, MUTED),
      ticks.map((tick) =>
        caption(outside(at(tick), axis === 2 ? 17 : 15), tickLabel(tick), { "font-size": 11 }),
      ),
      axisTitle(outside(middle, axis === 2 ? 44 : 38), titles[axes[axis]], (slope * 180) / Math.PI),
    );
  });

  const shown = (point) => axes.map((h) => point[h]);
  return {
    axes,
    backdrop,
    basis: [0, 1, 2].map((i) => [unit * right[i], -unit * up[i]]),
    place: (point) => (shown(point).every(known) ? project(shown(point)) : null),
    leftmost: Math.min(...sides.map((corner) => project(corner)[0])),
    floor: (point) => project(shown(point).with(2, low)),
  };
}

// With `margins`, a study that has only one of the two coordinates stands in a strip beside the plane.
function planeView(axes, { low, high, ticks, titles }, margins) {
  const strip = margins ? 34 : 0;
  const size = 364 - strip;
  const [left, bottom, unit] = [112 + strip, PANEL.top + 10 + size, size / (high - low)];
  const x = (value) => (known(value) ? left + unit * (value - low) : left - 21);
  const y = (value) => (known(value) ? bottom - unit * (value - low) : bottom + 21);
  const backdrop = [
    svg("rect", { x: left, y: bottom - size, width: size, height: size, fill: "#fafbfc" }),
    ticks.map((tick) => [
      stroke([x(tick), y(low)], [x(tick), y(high)], gridColour(tick)),
      stroke([x(low), y(tick)], [x(high), y(tick)], gridColour(tick)),
      caption([x(tick), bottom + strip + 14], tickLabel(tick)),
      caption([left - strip - 8, y(tick)], tickLabel(tick), { "text-anchor": "end" }),
    ]),
    axisTitle([left + size / 2, bottom + strip + 36], titles[axes[0]]),
    axisTitle([left - strip - 50, bottom - size / 2], titles[axes[1]], -90),
    margins && [
      svg("rect", { x: left, y: bottom + 10, width: size, height: 22, rx: 4, fill: "#eef0f3" }),
      svg("rect", { x: left - 32, y: bottom - size, width: 22, height: size, rx: 4, fill: "#eef0f3" }),
      caption([left + size + 6, bottom + 21], `no ${shorten(HYPOTHESES[axes[1]].id, 8)}`, {
        "text-anchor": "start",
      }),
      caption([left - 21, bottom + 10], `no ${shorten(HYPOTHESES[axes[0]].id, 5)}`, { "font-size": 11 }),
    ],
  ];
  const place = (point) =>
    axes.some((h) => known(point[h])) ? [x(point[axes[0]]), y(point[axes[1]]), 0] : null;
  return {
    axes,
    backdrop,
    basis: [
      [unit, 0],
      [0, -unit],
    ],
    place,
    leftmost: left - strip,
  };
}

// One hypothesis across, and a row for each study in `order`.
function lineView(axes, { low, high, ticks, titles }, order) {
  const [left, top, bottom, unit] = [50, PANEL.top + 10, 420, 460 / (high - low)];
  const x = (value) => left + unit * (value - low);
  const rows = new Map(
    order.map((study, row) => [study, top + ((bottom - top) * (row + 0.5)) / order.length]),
  );
  const backdrop = [
    ticks.map((tick) => [
      stroke([x(tick), top], [x(tick), bottom], gridColour(tick)),
      caption([x(tick), bottom + 14], tickLabel(tick)),
    ]),
    axisTitle([left + 230, bottom + 36], titles[axes[0]]),
  ];
  const place = (point, study) =>
    known(point[axes[0]]) ? [x(point[axes[0]]), rows.get(study) ?? (top + bottom) / 2, 0] : null;
  return { axes, backdrop, basis: [[unit, 0]], place, leftmost: 0 };
}

function cholesky(matrix) {
  const root = matrix.map((row) => row.map(() => 0));
  matrix.forEach((row, i) => {
    for (let j = 0; j <= i; j++) {
      const rest = row[j] - root[i].reduce((sum, x, k) => sum + x * root[j][k], 0);
      root[i][j] = i === j ? Math.sqrt(Math.max(rest, 1e-18)) : rest / root[j][j];
    }
  });
  return root;
}

// An ellipsoid's shadow on some axes is the ellipsoid of those rows and columns of its shape matrix.
function ellipsoidMarks({ axes, basis, place }, { centre, shape }, colour) {
  const [x, y] = place(centre);
  const root = cholesky(axes.map((i) => axes.map((j) => shape[i][j])));
  // The pixels that each direction of the unit ball moves right and down.
  const arms = axes.map((_, k) =>
    [0, 1].map((side) => root.reduce((sum, row, i) => sum + row[k] * basis[i][side], 0)),
  );
  const body = {
    class: "ellipsoid",
    fill: colour,
    "fill-opacity": 0.09,
    stroke: colour,
    "stroke-opacity": 0.6,
  };
  if (axes.length === 1)
    return svg("rect", { x: x - arms[0][0], y: PANEL.top + 10, width: 2 * arms[0][0], height: 364, ...body });

  const moment = (i, j) => arms.reduce((sum, arm) => sum + arm[i] * arm[j], 0);
  const [[a], [b, c]] = cholesky([0, 1].map((i) => [0, 1].map((j) => moment(i, j))));
  const angles = Array.from({ length: 96 }, (_, i) => (i * Math.PI) / 48);
  const curve = (at) =>
    angles.map((t) => at(Math.cos(t), Math.sin(t)).map((value) => value.toFixed(2))).join(" ");
  const outline = svg("polygon", { points: curve((u, v) => [x + a * u, y + b * u + c * v]), ...body });
  if (axes.length === 2) return outline;

  const onBall = (p) =>
    [x, y].map((start, side) => p.reduce((sum, value, k) => sum + value * arms[k][side], start));
  const ring = (at) =>
    svg("polygon", {
      points: curve((u, v) => onBall(at(u, v))),
      fill: "none",
      stroke: colour,
      "stroke-opacity": 0.16,
    });
  return [
    outline,
    [-0.7, 0, 0.7].map((z) => ring((u, v) => [u * Math.sqrt(1 - z * z), v * Math.sqrt(1 - z * z), z])),
    [0, 1, 2, 3].map((i) =>
      ring((u, v) => [u * Math.cos((i * Math.PI) / 4), u * Math.sin((i * Math.PI) / 4), v]),
    ),
  ];
}
