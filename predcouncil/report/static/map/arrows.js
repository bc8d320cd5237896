// The shift vectors: how each study moves from one context to another.
"use strict";

function arrow(from, to, colour, width, more = {}) {
  const angle = Math.atan2(to[1] - from[1], to[0] - from[0]);
  const size = Math.min(3 + 2.6 * width, Math.hypot(to[0] - from[0], to[1] - from[1]));
  const barb = (side) => [to[0] - size * Math.cos(angle + side), to[1] - size * Math.sin(angle + side)];
  return svg(
    "g",
    { fill: colour, ...more },
    stroke(from, to, "white", { "stroke-width": 8, "stroke-opacity": 0 }), // A wider target for the pointer.
    stroke(from, barb(0), colour, { "stroke-width": width }),
    svg("circle", { cx: from[0], cy: from[1], r: 1.8 }),
    svg("polygon", { points: [to.slice(0, 2), barb(0.42), barb(-0.42)].join(" ") }),
  );
}

figure("shift", (frame) => {
  const state = { ...viewState(), contrast: METRICS.contrasts[0] };
  const origin = HYPOTHESES.map(() => 0);

  function draw() {
    const { first, second, movement, movement_without_outliers: typical } = state.contrast;
    const [axes, pair] = [chosenAxes(state), [first, second].map((id) => CONTEXTS.indexOf(id))];
    const cosines = new Map(Object.entries(state.contrast.cosines));
    const positions = new Map(Object.entries(state.contrast.positions));
    const [from, to] = [0, 1].map((side) => (study) => positions.get(study.id)[side]);
    const moveOf = (study) =>
      to(study).map((x, h) => (known(x) && known(from(study)[h]) ? x - from(study)[h] : null));
    const movers = SCORED.filter(
      (study) => positions.has(study.id) && axes.every((h) => known(moveOf(study)[h])),
    );
    const studies = thinned(movers, 2 * CROWD);
    const moves = scaleOf(
      studies.flatMap(moveOf).filter(known),
      TITLES.map((_, h) => `Change in ${HYPOTHESES[h].id}`),
    );
    const scale = scaleOf([...positions.values()].flat(2).filter(known), TITLES);
    const [onMap, fromOrigin] = [scale, moves].map((range) => viewOf(axes, range, state, studies, pair));

    const arrows = (view, start, end) => {
      const spots = studies.map((study) => ({ study, at: view.place(end(study), study) }));
      return [
        view.backdrop,
        spots.map(({ study, at }) => {
          const colour = cosines.has(study.id) ? (cosines.get(study.id) > 0 ? FOR : AGAINST) : MUTED;
          const changes = () =>
            moveOf(study).map(
              (x, h) => `${HYPOTHESES[h].id}  ${known(x) ? FORMATS.signed(x) : "not in both"}`,
            );
          const mark = opens(study, pair[1], () => [study.id, ...changes()].join("\n"));
          return arrow(view.place(start(study), study), at, colour, 1.3, { opacity: 0.72, ...mark });
        }),
        nameMarks(view, spots, 3),
      ];
    };
    const means = [
      [movement.mean, "Mean", INK],
      [typical.n < movement.n && typical.mean, "Mean without outliers", "#e0a100"],
    ]
      .filter(([vector]) => vector)
      .map(([vector, name, colour], i) => [
        arrow(fromOrigin.place(origin), fromOrigin.place(vector), colour, 3.4 - i, {
          "pointer-events": "none",
        }),
        arrow([398, 14 + 19 * i], [422, 14 + 19 * i], colour, 3.4 - i),
        caption([428, 14 + 19 * i], name, { "text-anchor": "start" }),
      ]);
    const alignment = known(movement.alignment)
      ? `Alignment ${movement.alignment.toFixed(2)} (1 if all are parallel)`
      : "Alignment undefined";
    paint(
      frame.panel(0),
      state,
      draw,
      `From ${first} to ${second}`,
      plural(movers.length, "study", "studies"),
      INK,
      arrows(onMap, from, to),
    );
    paint(frame.panel(1), state, draw, "The shift vectors", alignment, INK, [
      arrows(fromOrigin, () => origin, moveOf),
      means,
    ]);
    frame.remark(
      [
        !movers.length && "No study with evidence about a context has these coordinates in both.",
        studies.length < movers.length && `An even sample of ${studies.length} is drawn.`,
      ]
        .filter(Boolean)
        .join(" "),
    );
  }

  if (SCORED.every((study) => GENERAL_ONLY.has(study.id))) return frame.drop();
  frame.controls(
    axisMenus(state, draw),
    choice(
      "Contexts",
      METRICS.contrasts.map((one) => [`${one.first} to ${one.second}`, one]),
      state,
      "contrast",
      draw,
    ),
  );
  draw();
});
