// What the map and the shift vectors share. They are plain SVG, so that a turned 3-D view exports as vectors.
"use strict";

const CROWD = 150; // Past this many studies, whiskers and shadows would hide the points.
const TITLES = HYPOTHESES.map(({ id, name }) => `${id} ${name}`);
const pointOf = (study, c) => study.position.value[c];

function viewOf(axes, scale, state, studies, contexts) {
  if (axes.length === 3) return boxView(axes, scale, state);
  const points = studies.flatMap((study) => contexts.map((c) => pointOf(study, c)));
  if (axes.length === 2)
    return planeView(
      axes,
      scale,
      points.some((point) => known(point[axes[0]]) !== known(point[axes[1]])),
    );
  const level = (study) => average(contexts.map((c) => pointOf(study, c)[axes[0]]).filter(known));
  return lineView(
    axes,
    scale,
    studies.filter((study) => known(level(study))).sort((a, b) => level(b) - level(a)),
  );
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
  return menus.map((key) =>
    choice(key, key === "x" ? options : [["none", null], ...options], state, key, changed),
  );
}

// Draw into a panel's SVG, which stays in place so that a drag survives each redraw.
function paint(panel, state, redraw, title, subtitle, colour, marks) {
  const picture = panel.firstChild ?? panel.appendChild(turnable(state, redraw));
  picture.classList.toggle("turns", chosenAxes(state).length === 3);
  picture.replaceChildren(
    svg(
      "g",
      {},
      marks,
      caption([8, 14], shorten(title, 60), {
        fill: colour,
        "font-size": 16,
        "font-weight": 700,
        "text-anchor": "start",
      }),
      caption([8, 34], subtitle, { "font-size": 13, "text-anchor": "start" }),
    ),
  );
  picture.setAttribute("aria-label", `${title}. ${subtitle}`);
}

function turnable(state, redraw) {
  const picture = svg("svg", {
    class: "space",
    role: "group",
    viewBox: `0 0 ${PANEL.width} ${PANEL.height}`,
    "font-family": FONT,
  });
  let [start, frame] = [null, 0];
  picture.addEventListener(
    "pointerdown",
    (event) => (start = { x: event.clientX, y: event.clientY, turn: state.turn, tilt: state.tilt }),
  );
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
    class: "mark",
    role: "button",
    tabindex: SCORED.length <= CROWD ? 0 : null,
    "aria-label": study.id,
    onclick: open,
    onkeyup: (event) => event.key === "Enter" && open(),
    onpointerenter: (event) => showTip(event, tip()),
    onpointerleave: hideTip,
  };
}

// Name the outermost points, wherever a name covers neither another name nor a point.
function nameMarks(view, spots, most) {
  const middle = [0, 1].map((i) => average(spots.map(({ at }) => at[i])));
  const remoteness = ({ at, study }) =>
    Math.hypot(at[0] - middle[0], at[1] - middle[1]) + 1000 * OUTLIERS.has(study.id);
  const taken = spots.map(({ at: [x, y] }) => [x - 4, y - 4, x + 4, y + 4]);
  const isFree = ([l, t, r, b]) =>
    l > view.leftmost &&
    r < PANEL.width &&
    t > PANEL.top &&
    !taken.some((box) => l < box[2] && r > box[0] && t < box[3] && b > box[1]);
  return spots
    .toSorted((a, b) => remoteness(b) - remoteness(a))
    .slice(0, most)
    .map(({ at: [x, y], study }) => {
      const name = shorten(study.id, 24);
      const width = 6.3 * name.length;
      const lefts = x < middle[0] ? [x - 8 - width, x + 8] : [x + 8, x - 8 - width];
      const box = [0, -11, 11]
        .flatMap((dy) => lefts.map((left) => [left, y + dy - 6, left + width, y + dy + 6]))
        .find(isFree);
      if (!box) return null;
      taken.push(box);
      const [edge, anchor] = box[0] > x ? [box[0], "start"] : [box[2], "end"];
      const halo = {
        stroke: "white",
        "stroke-width": 3,
        "stroke-opacity": 0.8,
        "paint-order": "stroke",
        "pointer-events": "none",
      };
      return caption([edge, box[1] + 6], name, {
        fill: INK,
        "font-size": 11.5,
        "text-anchor": anchor,
        ...halo,
      });
    });
}

const mapScale = () => scaleOf(SCORED.flatMap((study) => study.position.value.flat()).filter(known), TITLES);
