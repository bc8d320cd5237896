// Distances between studies and between members, as heat maps and bars.
"use strict";

const MOST_ROWS = 50; // Of a heat map or a bar chart: more names cannot be read.
const DISTANCE_COLOURS = [
  [0, "#f3f1c4"],
  [0.2, "#a3d3b4"],
  [0.5, "#3d93a8"],
  [1, "#1b2a5c"],
];

// Menus that narrow a figure to one context or hypothesis, and the entries that they leave.
const sliceMenus = (state, changed) => [
  CONTEXTS.length > 1 &&
    choice("Context", [["all", ""], ...CONTEXTS.map((id) => [id, id])], state, "context", changed),
  HYPOTHESES.length > 1 &&
    choice(
      "Hypothesis",
      [["all", ""], ...HYPOTHESES.map(({ id }) => [id, id])],
      state,
      "hypothesis",
      changed,
    ),
];
const entriesOf = ({ context, hypothesis }) =>
  ENTRIES.filter(
    ([c, h]) => (!context || CONTEXTS[c] === context) && (!hypothesis || HYPOTHESES[h].id === hypothesis),
  );

function heatMap(panel, names, matrix, height, clicked, darkest = 0) {
  const text = matrix.map((row, i) =>
    row.map((x, j) =>
      known(x) ? `${literal(names[i])}<br>${literal(names[j])}<br>${FORMATS.fixed(x)}` : "",
    ),
  );
  const trace = {
    type: "heatmap",
    z: matrix,
    text,
    hoverinfo: "text",
    hoverongaps: false,
    xgap: 1,
    ygap: 1,
    zmin: 0,
    zmax: Math.max(1e-6, darkest, ...matrix.flat()),
    colorscale: DISTANCE_COLOURS,
    texttemplate: names.length <= (isNarrow() ? 5 : 10) ? "%{z:.2f}" : "",
    colorbar: { thickness: 10, len: 0.6, outlinewidth: 0, title: { text: "MSD" } },
  };
  const ticks = { tickfont: { size: names.length > 20 ? (isNarrow() ? 7 : 10.5) : 12 }, constrain: "domain" };
  const layout = {
    height,
    xaxis: namedAxis(names, { ...ticks, tickangle: names.length > 20 ? -90 : -45 }),
    yaxis: namedAxis(names, { ...ticks, autorange: "reversed", scaleanchor: "x" }),
  };
  return chart(panel, [trace], layout, ({ x, y }) => x !== y && clicked(y, x));
}

const saveMatrix = (name, names, matrix) =>
  saveCsv(name, [["", ...names], ...matrix.map((row, i) => [names[i], ...row])]);

figure("lc", (frame) => {
  const ranked = SCORED.filter(({ id }) => MEAN_DISTANCE.has(id)).sort(
    (a, b) => MEAN_DISTANCE.get(a.id) - MEAN_DISTANCE.get(b.id),
  );
  if (ranked.length < 2) return frame.drop();
  const [studies, state] = [thinned(ranked, MOST_ROWS), { context: "", hypothesis: "" }];
  const names = studies.map(({ id }) => id);
  const matrix = () =>
    studies.map((a) =>
      studies.map((b) => (a === b ? null : msd(a.position.value, b.position.value, entriesOf(state)))),
    );
  const height = isNarrow() ? 320 : Math.min(820, 300 + 14 * studies.length);
  const compare = (i, j) =>
    showStudyPair(studies[i], studies[j], state.context ? CONTEXTS.indexOf(state.context) : undefined);
  const draw = () => heatMap(frame.panel(0), names, matrix(), height, compare);
  frame.panel(0).style.maxWidth = `${height + 120}px`;
  frame.controls(
    sliceMenus(state, draw),
    action("CSV", () => saveMatrix("lc", names, matrix())),
  );
  if (studies.length < ranked.length)
    frame.remark(`${studies.length} of ${FORMATS.count(ranked.length)} studies, evenly spaced by rank.`);
  return draw();
});

figure("distance", (frame) => {
  if (!MEAN_DISTANCE.size) return frame.drop();
  const state = { study: SCORED.find(({ id }) => id === METRICS.distances.reference) ?? SCORED[0] };
  const ranking = () =>
    SCORED.filter((study) => study !== state.study)
      .map((study) => ({
        study,
        values: CONTEXTS.map((context) =>
          msd(study.position.value, state.study.position.value, entriesOf({ context })),
        ),
      }))
      .filter(({ values }) => values.some(known))
      .sort((a, b) => a.values.findLast(known) - b.values.findLast(known));

  function draw() {
    const all = ranking();
    const rows = thinned(all, MOST_ROWS);
    const traces = CONTEXTS.map((_, c) => {
      const mean = average(all.map(({ values }) => values[c]).filter(known));
      return {
        type: "bar",
        marker: { color: colourOf(c) },
        hoverinfo: "text",
        name: literal(contextName(c)) + (known(mean) ? `, mean ${FORMATS.fixed(mean)}` : ""),
        x: rows.map((_, i) => i),
        y: rows.map(({ values }) => values[c]),
        hovertext: rows.map(
          ({ study, values }) =>
            `${literal(study.id)}<br>${known(values[c]) ? FORMATS.fixed(values[c]) : ""}`,
        ),
      };
    });
    const layout = {
      height: 400,
      showlegend: true,
      xaxis: namedAxis(
        rows.map(({ study }) => study.id),
        { tickangle: isNarrow() ? -90 : -50, tickfont: { size: isNarrow() && rows.length > 20 ? 8 : 11 } },
      ),
      yaxis: { title: { text: `MSD to ${tickName(state.study.id)}` }, rangemode: "tozero" },
    };
    frame.remark(
      rows.length < all.length
        ? `${rows.length} of ${FORMATS.count(all.length)} studies, evenly spaced by rank; the CSV has all.`
        : "",
    );
    return chart(frame.panel(0), traces, layout, ({ pointIndex, curveNumber }) =>
      showStudyPair(rows[pointIndex].study, state.study, curveNumber),
    );
  }

  frame.controls(
    choice(
      "Study",
      SCORED.map((study) => [study.id, study]),
      state,
      "study",
      draw,
    ),
    action("CSV", () =>
      saveCsv("distance", [
        ["Study", ...CONTEXTS],
        ...ranking().map(({ study, values }) => [study.id, ...values]),
      ]),
    ),
  );
  return draw();
});

figure("ac", (frame) => {
  if (!known(METRICS.ac)) return frame.drop();
  const state = { context: "", hypothesis: "" };
  const height = Math.max(320, 190 + 30 * VOTERS.length);
  const othersOf = (member) => VOTERS.filter((other) => other !== member);
  const matrixOf = ({ context, hypothesis }) => {
    const { ac_pairs: pairs } = METRICS.parts.find(
      (part) => part.context === context && part.hypothesis === hypothesis,
    );
    return VOTERS.map((a) => VOTERS.map((b) => pairs[a][b] ?? null));
  };

  function members() {
    const slices = CONTEXTS.map((id) => ({
      context: CONTEXTS.length > 1 ? id : "",
      hypothesis: state.hypothesis,
    }));
    const bars = slices.map((slice, c) => ({
      type: "bar",
      orientation: "h",
      name: literal(CONTEXTS[c]),
      showlegend: CONTEXTS.length > 1,
      marker: { color: colourOf(c) },
      y: VOTERS.map((_, i) => i),
      x: matrixOf(slice).map((row) => average(row.filter(known))),
      hovertemplate: "%{x:.3f}<extra></extra>",
    }));
    const { study, hypothesis, full } = METRICS.shuffles;
    const lines = [
      ["AC", METRICS.ac, INK, "solid"],
      ["Study shuffle", study.mean, AGAINST, "dash"],
      ["Hypothesis shuffle", hypothesis.mean, MUTED, "dashdot"],
      ["Full shuffle", full.mean, MUTED, "dot"],
    ]
      .filter(([, value]) => known(value))
      .map(([name, value, color, dash]) => ({
        type: "scatter",
        mode: "lines",
        name,
        hoverinfo: "skip",
        x: [value, value],
        y: [-0.5, VOTERS.length - 0.5],
        line: { color, dash, width: 1.5 },
      }));
    const layout = {
      height,
      xaxis: {
        title: {
          text: `Mean MSD to the other members${state.hypothesis && `, ${literal(state.hypothesis)}`}`,
        },
        rangemode: "tozero",
      },
      yaxis: namedAxis(VOTERS, { autorange: "reversed" }),
    };
    return chart(frame.panel(1), [...bars, ...lines], layout, ({ y, curveNumber }) =>
      showDisagreements(VOTERS[y], othersOf(VOTERS[y]), entriesOf(slices[curveNumber])),
    );
  }

  async function draw() {
    frame.panel(1); // Both panels take their room before either is measured.
    const compare = (i, j) => showDisagreements(VOTERS[i], [VOTERS[j]], entriesOf(state));
    // The scale reaches chance, so that members who agree never look dark.
    await heatMap(
      frame.panel(0),
      VOTERS,
      matrixOf(state),
      isNarrow() ? 290 : height,
      compare,
      METRICS.shuffles.study.mean,
    );
    await members();
  }

  frame.controls(
    sliceMenus(state, draw),
    action("CSV", () => saveMatrix("ac", VOTERS, matrixOf(state))),
  );
  return draw();
});
