// The map: a point for each study, and the ellipsoid around them.
"use strict";

function describePoint(study, c) {
  const { value, sem, factors } = study.position;
  const line = ({ id }, h) => {
    if (!known(value[c][h])) return `${id}  not addressed`;
    const error = known(sem[c][h]) ? ` ± ${sem[c][h].toFixed(2)}` : "";
    return `${id}  ${FORMATS.signed(value[c][h])}${error}, from ${plural(factors[c][h], "factor")}`;
  };
  return [study.id, study.title && shorten(study.title, 90), ...HYPOTHESES.map(line)]
    .filter(Boolean)
    .join("\n");
}

function pointMarks(view, { study, at }, c, crowded) {
  const [point, colour] = [pointOf(study, c), colourOf(c)];
  const whisker = (h) => {
    const error = study.position.sem[c][h];
    const end = (sign) => view.place(point.with(h, point[h] + sign * error), study);
    return known(error) && stroke(end(-1), end(1), colour, { "stroke-opacity": 0.5 });
  };
  const thin = view.axes.some((h) => study.position.factors[c][h] === 1);
  const look = thin
    ? { fill: "white", stroke: colour, "stroke-width": 1.6 }
    : { fill: colour, stroke: crowded ? null : "white" };
  const size = crowded ? { r: 2.2, opacity: 0.55 } : { r: 4.8 };
  return {
    behind: !crowded && [
      view.floor &&
        svg("ellipse", {
          cx: view.floor(point)[0],
          cy: view.floor(point)[1],
          rx: 3,
          ry: 1.4,
          fill: colour,
          opacity: 0.22,
        }),
      view.axes.map(whisker),
    ],
    dot: svg("circle", {
      cx: at[0],
      cy: at[1],
      ...size,
      ...look,
      ...opens(study, c, () => describePoint(study, c)),
    }),
  };
}

function subsetsOfStudies() {
  const empirical = new Set(METRICS.empirical.studies);
  return [
    ["All", { has: () => true, clouds: METRICS.dispersion }],
    OUTLIERS.size && [
      "Without outliers",
      { has: ({ id }) => !OUTLIERS.has(id), clouds: METRICS.dispersion_without_outliers },
    ],
    empirical.size && [
      "Empirical only",
      { has: ({ id }) => empirical.has(id), clouds: METRICS.empirical.clouds },
    ],
    ...Object.entries(METRICS.by_year)
      .reverse()
      .slice(1)
      .map(([last, clouds]) => [`Up to ${last}`, { has: ({ year }) => known(year) && year <= last, clouds }]),
  ].filter(Boolean);
}

figure("map", (frame) => {
  const subsets = subsetsOfStudies();
  const state = { ...viewState(), subset: subsets[0][1], names: SCORED.length > 20 ? 6 : CROWD };
  const scale = mapScale();

  function draw() {
    const [axes, studies] = [chosenAxes(state), SCORED.filter(state.subset.has)];
    const absent = [];
    CONTEXTS.forEach((context, c) => {
      const view = viewOf(
        axes,
        scale,
        state,
        studies,
        CONTEXTS.map((_, index) => index),
      );
      const all = studies.map((study) => ({ study, at: view.place(pointOf(study, c), study) }));
      const spots = all.filter(({ at }) => at).sort((a, b) => b.at[2] - a.at[2]);
      for (const { study, at } of all)
        if (!at && pointOf(study, c).some(known))
          absent.push(CONTEXTS.length > 1 ? `${study.id} in ${context}` : study.id);
      const { temperature, ellipsoid, placed } = state.subset.clouds[context];
      const heat = known(temperature) ? `temperature ${FORMATS.small(temperature)}` : "temperature undefined";
      const whole = placed === spots.length ? "" : `, ${FORMATS.count(placed)} fully placed`;
      const marks = spots.map((spot) => pointMarks(view, spot, c, studies.length > CROWD));
      paint(
        frame.panel(c),
        state,
        draw,
        contextName(c),
        `${plural(spots.length, "study", "studies")}${whole} · ${heat}`,
        colourOf(c),
        [
          view.backdrop,
          ellipsoid && ellipsoidMarks(view, ellipsoid, colourOf(c)),
          marks.map(({ behind }) => behind),
          marks.map(({ dot }) => dot),
          nameMarks(view, spots, state.names),
        ],
      );
    });
    const names = absent.slice(0, 8).join(", ") + (absent.length > 8 ? ` and ${absent.length - 8} more` : "");
    frame.remark(
      [
        axes.length === 3 && "Drag to turn; the floor shows each point's shadow.",
        absent.length &&
          `Not drawn, for lack of a coordinate on these axes: ${names}. Choose other axes, or fewer, to see them.`,
      ]
        .filter(Boolean)
        .join(" "),
    );
  }

  frame.controls(
    axisMenus(state, draw),
    choice("Studies", subsets, state, "subset", draw),
    choice(
      "Names",
      [
        ["outermost", 6],
        ["all that fit", CROWD],
        ["none", 0],
      ],
      state,
      "names",
      draw,
    ),
  );
  draw();
});
