// The map and the shift vectors. They are drawn as plain SVG, so that a turned 3-D view exports as vectors.
"use strict";

const CROWD = 150; // Past this many studies, whiskers and shadows would hide the points.
const TITLES = HYPOTHESES.map(({ id, name }) => `${id} ${name}`);
const pointOf = (study, c) => study.position.value[c];

function viewOf(axes, scale, state, studies, contexts) {
  if (axes.length === 3) return boxView(axes, scale, state);
  const points = studies.flatMap((study) => contexts.map((c) => pointOf(study, c)));
  if (axes.length === 2) return planeView(axes, scale, points.some((point) => known(point[axes[0]]) !== known(point[axes[1]])));
  const level = (study) => average(contexts.map((c) => pointOf(study, c)[axes[0]]).filter(known));
  return lineView(axes, scale, studies.filter((study) => known(level(study))).sort((a, b) => level(b) - level(a)));
}

// The best-covered hypotheses: three if most studies have them all, else two, else one.
function startingAxes() {
  const points = SCORED.flatMap((study) => study.position.value).filter((point) => point.some(known));
  const having = (axes) => points.filter((point) => axes.every((h) => known(point[h]))).length;
  const best = HYPOTHESES.map((_, h) => h).sort((a, b) => having([b]) - having([a]));
  const top = (count) => best.slice(0, count).sort((a, b) => a - b);
  if (best.length > 2 && having(top(3)) >= points.length / 2) return top(3);
  return best.length > 1 && having([best[1]]) ? top(2) : top(1);
}

const chosenAxes = (state) => [...new Set([state.x, state.y, state.z].filter(known))];

function viewState() {
  const [x, y = null, z = null] = startingAxes();
  return { x, y, z, turn: -0.62, tilt: 0.33 };
}

function axisMenus(state, changed) {
  const options = HYPOTHESES.map(({ id }, h) => [id, h]);
  const menus = ["x", "y", "z"].slice(0, HYPOTHESES.length);
  return menus.map((key) => choice(key, key === "x" ? options : [["none", null], ...options], state, key, changed));
}

// Draw into a panel's SVG, which stays in place so that a drag survives each redraw.
function paint(panel, state, redraw, title, subtitle, colour, marks) {
  const picture = panel.firstChild ?? panel.appendChild(turnable(state, redraw));
  picture.classList.toggle("turns", chosenAxes(state).length === 3);
  picture.replaceChildren(svg("g", {},
    marks,
    caption([8, 14], shorten(title, 60), { fill: colour, "font-size": 16, "font-weight": 700, "text-anchor": "start" }),
    caption([8, 34], subtitle, { "font-size": 13, "text-anchor": "start" })));
  picture.setAttribute("aria-label", `${title}. ${subtitle}`);
}

function turnable(state, redraw) {
  const picture = svg("svg", { class: "space", role: "group", viewBox: `0 0 ${PANEL.width} ${PANEL.height}`, "font-family": FONT });
  let [start, frame] = [null, 0];
  picture.addEventListener("pointerdown", (event) => (start = { x: event.clientX, y: event.clientY, turn: state.turn, tilt: state.tilt }));
  picture.addEventListener("pointermove", (event) => {
    if (!event.buttons) start = null;
    if (!start || !picture.classList.contains("turns")) return;
    const [right, down] = [event.clientX - start.x, event.clientY - start.y];
    if (Math.hypot(right, down) < 4) return;
    picture.setPointerCapture(event.pointerId);
    state.turn = start.turn + right / 150;
    state.tilt = Math.min(1.2, Math.max(0.08, start.tilt + down / 200));
    hideTip();
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(redraw);
  });
  return picture;
}

// The attributes of a mark that stands for a study.
function opens(study, context, tip) {
  const open = () => showStudy(study, { context });
  return {
    class: "mark", role: "button", tabindex: SCORED.length <= CROWD ? 0 : null, "aria-label": study.id,
    onclick: open,
    onkeyup: (event) => event.key === "Enter" && open(),
    onpointerenter: (event) => showTip(event, tip()),
    onpointerleave: hideTip,
  };
}

function describePoint(study, c) {
  const { value, sem, factors } = study.position;
  const line = ({ id }, h) => {
    if (!known(value[c][h])) return `${id}  not addressed`;
    const error = known(sem[c][h]) ? ` ± ${sem[c][h].toFixed(2)}` : "";
    return `${id}  ${FORMATS.signed(value[c][h])}${error}, from ${plural(factors[c][h], "factor")}`;
  };
  return [study.id, study.title && shorten(study.title, 90), ...HYPOTHESES.map(line)].filter(Boolean).join("\n");
}

// Name the outermost points, wherever a name covers neither another name nor a point.
function nameMarks(view, spots, most) {
  const middle = [0, 1].map((i) => average(spots.map(({ at }) => at[i])));
  const remoteness = ({ at, study }) => Math.hypot(at[0] - middle[0], at[1] - middle[1]) + 1000 * OUTLIERS.has(study.id);
  const taken = spots.map(({ at: [x, y] }) => [x - 4, y - 4, x + 4, y + 4]);
  const isFree = ([l, t, r, b]) => l > view.leftmost && r < PANEL.width && t > PANEL.top && !taken.some((box) => l < box[2] && r > box[0] && t < box[3] && b > box[1]);
  return spots.toSorted((a, b) => remoteness(b) - remoteness(a)).slice(0, most).map(({ at: [x, y], study }) => {
    const name = shorten(study.id, 24);
    const width = 6.3 * name.length;
    const lefts = x < middle[0] ? [x - 8 - width, x + 8] : [x + 8, x - 8 - width];
    const box = [0, -11, 11].flatMap((dy) => lefts.map((left) => [left, y + dy - 6, left + width, y + dy + 6])).find(isFree);
    if (!box) return null;
    taken.push(box);
    const [edge, anchor] = box[0] > x ? [box[0], "start"] : [box[2], "end"];
    const halo = { stroke: "white", "stroke-width": 3, "stroke-opacity": 0.8, "paint-order": "stroke", "pointer-events": "none" };
    return caption([edge, box[1] + 6], name, { fill: INK, "font-size": 11.5, "text-anchor": anchor, ...halo });
  });
}

function pointMarks(view, { study, at }, c, crowded) {
  const [point, colour] = [pointOf(study, c), colourOf(c)];
  const whisker = (h) => {
    const error = study.position.sem[c][h];
    const end = (sign) => view.place(point.with(h, point[h] + sign * error), study);
    return known(error) && stroke(end(-1), end(1), colour, { "stroke-opacity": 0.5 });
  };
  const thin = view.axes.some((h) => study.position.factors[c][h] === 1);
  const look = thin ? { fill: "white", stroke: colour, "stroke-width": 1.6 } : { fill: colour, stroke: crowded ? null : "white" };
  const size = crowded ? { r: 2.2, opacity: 0.55 } : { r: 4.8 };
  return {
    behind: !crowded && [
      view.floor && svg("ellipse", { cx: view.floor(point)[0], cy: view.floor(point)[1], rx: 3, ry: 1.4, fill: colour, opacity: 0.22 }),
      view.axes.map(whisker),
    ],
    dot: svg("circle", { cx: at[0], cy: at[1], ...size, ...look, ...opens(study, c, () => describePoint(study, c)) }),
  };
}

function subsetsOfStudies() {
  const empirical = new Set(METRICS.empirical.studies);
  return [
    ["All", { has: () => true, clouds: METRICS.dispersion }],
    OUTLIERS.size && ["Without outliers", { has: ({ id }) => !OUTLIERS.has(id), clouds: METRICS.dispersion_without_outliers }],
    empirical.size && ["Empirical only", { has: ({ id }) => empirical.has(id), clouds: METRICS.empirical.clouds }],
    ...Object.entries(METRICS.by_year).reverse().slice(1)
      .map(([last, clouds]) => [`Up to ${last}`, { has: ({ year }) => known(year) && year <= last, clouds }]),
  ].filter(Boolean);
}

const mapScale = () => scaleOf(SCORED.flatMap((study) => study.position.value.flat()).filter(known), TITLES);

figure("map", (frame) => {
  const subsets = subsetsOfStudies();
  const state = { ...viewState(), subset: subsets[0][1], names: SCORED.length > 20 ? 6 : CROWD };
  const scale = mapScale();

  function draw() {
    const [axes, studies] = [chosenAxes(state), SCORED.filter(state.subset.has)];
    const absent = [];
    CONTEXTS.forEach((context, c) => {
      const view = viewOf(axes, scale, state, studies, CONTEXTS.map((_, index) => index));
      const all = studies.map((study) => ({ study, at: view.place(pointOf(study, c), study) }));
      const spots = all.filter(({ at }) => at).sort((a, b) => b.at[2] - a.at[2]);
      for (const { study, at } of all) if (!at && pointOf(study, c).some(known)) absent.push(CONTEXTS.length > 1 ? `${study.id} in ${context}` : study.id);
      const { temperature, ellipsoid, placed } = state.subset.clouds[context];
      const heat = known(temperature) ? `temperature ${FORMATS.small(temperature)}` : "temperature undefined";
      const whole = placed === spots.length ? "" : `, ${FORMATS.count(placed)} fully placed`;
      const marks = spots.map((spot) => pointMarks(view, spot, c, studies.length > CROWD));
      paint(frame.panel(c), state, draw, contextName(c), `${plural(spots.length, "study", "studies")}${whole} · ${heat}`, colourOf(c), [
        view.backdrop,
        ellipsoid && ellipsoidMarks(view, ellipsoid, colourOf(c)),
        marks.map(({ behind }) => behind),
        marks.map(({ dot }) => dot),
        nameMarks(view, spots, state.names),
      ]);
    });
    const names = absent.slice(0, 8).join(", ") + (absent.length > 8 ? ` and ${absent.length - 8} more` : "");
    frame.remark([
      axes.length === 3 && "Drag to turn; the floor shows each point's shadow.",
      absent.length && `Not drawn, for lack of a coordinate on these axes: ${names}. Choose other axes, or fewer, to see them.`,
    ].filter(Boolean).join(" "));
  }

  frame.controls(
    axisMenus(state, draw),
    choice("Studies", subsets, state, "subset", draw),
    choice("Names", [["outermost", 6], ["all that fit", CROWD], ["none", 0]], state, "names", draw));
  draw();
});

function arrow(from, to, colour, width, more = {}) {
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const size = Math.min(3 + 2.6 * width, Math.hypot(to[0] - from[0], to[1] - from[1]));
  const barb = (side) => [to[0] - size * Math.cos(angle + side), to[1] - size * Math.sin(angle + side)];
  return svg("g", { fill: colour, ...more },
    stroke(from, to, "white", { "stroke-width": 8, "stroke-opacity": 0 }), // A wider target for the pointer.
    stroke(from, barb(0), colour, { "stroke-width": width }),
    svg("circle", { cx: from[0], cy: from[1], r: 1.8 }),
    svg("polygon", { points: [to.slice(0, 2), barb(0.42), barb(-0.42)].join(" ") }));
}

figure("shift", (frame) => {
  const state = { ...viewState(), contrast: METRICS.contrasts[0] };
  const scale = mapScale();
  const origin = HYPOTHESES.map(() => 0);

  function draw() {
    const { first, second, movement, movement_without_outliers: typical } = state.contrast;
    const [axes, pair] = [chosenAxes(state), [first, second].map((id) => CONTEXTS.indexOf(id))];
    const cosines = new Map(Object.entries(state.contrast.cosines));
    const moveOf = (study) => pointOf(study, pair[1]).map((x, h) => (known(x) && known(pointOf(study, pair[0])[h]) ? x - pointOf(study, pair[0])[h] : null));
    const movers = SCORED.filter((study) => !GENERAL_ONLY.has(study.id) && axes.every((h) => known(moveOf(study)[h])));
    const studies = thinned(movers, 2 * CROWD);
    const moves = scaleOf(studies.flatMap(moveOf).filter(known), TITLES.map((_, h) => `Change in ${HYPOTHESES[h].id}`));
    const [onMap, fromOrigin] = [scale, moves].map((range) => viewOf(axes, range, state, studies, pair));

    const arrows = (view, start, end) => {
      const spots = studies.map((study) => ({ study, at: view.place(end(study), study) }));
      return [view.backdrop, spots.map(({ study, at }) => {
        const colour = cosines.has(study.id) ? (cosines.get(study.id) > 0 ? FOR : AGAINST) : MUTED;
        const changes = () => moveOf(study).map((x, h) => `${HYPOTHESES[h].id}  ${known(x) ? FORMATS.signed(x) : "not in both"}`);
        const mark = opens(study, pair[1], () => [study.id, ...changes()].join("\n"));
        return arrow(view.place(start(study), study), at, colour, 1.3, { opacity: 0.72, ...mark });
      }), nameMarks(view, spots, 3)];
    };
    const means = [[movement.mean, "Mean", INK], [typical.n < movement.n && typical.mean, "Mean without outliers", "#e0a100"]]
      .filter(([vector]) => vector)
      .map(([vector, name, colour], i) => [
        arrow(fromOrigin.place(origin), fromOrigin.place(vector), colour, 3.4 - i, { "pointer-events": "none" }),
        arrow([398, 14 + 19 * i], [422, 14 + 19 * i], colour, 3.4 - i),
        caption([428, 14 + 19 * i], name, { "text-anchor": "start" }),
      ]);
    const alignment = known(movement.alignment) ? `Alignment ${movement.alignment.toFixed(2)} (1 if all are parallel)` : "Alignment undefined";
    paint(frame.panel(0), state, draw, `From ${first} to ${second}`, plural(movers.length, "study", "studies"), INK,
      arrows(onMap, (study) => pointOf(study, pair[0]), (study) => pointOf(study, pair[1])));
    paint(frame.panel(1), state, draw, "The shift vectors", alignment, INK, [arrows(fromOrigin, () => origin, moveOf), means]);
    frame.remark([
      !movers.length && "No study that names a context has these coordinates in both.",
      studies.length < movers.length && `An even sample of ${studies.length} is drawn.`,
    ].filter(Boolean).join(" "));
  }

  if (SCORED.every((study) => GENERAL_ONLY.has(study.id))) return frame.drop();
  frame.controls(axisMenus(state, draw), choice("Contexts", METRICS.contrasts.map((one) => [`${one.first} to ${one.second}`, one]), state, "contrast", draw));
  draw();
});
