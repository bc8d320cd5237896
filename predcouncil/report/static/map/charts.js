// The flat charts, drawn by Plotly.
"use strict";

const MOST_ROWS = 50; // Of a heat map or a bar chart: more names cannot be read.
const MOST_DOTS = 400;
const DISTANCE_COLOURS = [[0, "#f3f1c4"], [0.2, "#a3d3b4"], [0.5, "#3d93a8"], [1, "#1b2a5c"]];

const isNarrow = () => innerWidth < 700;
const tickName = (name) => literal(shorten(name, isNarrow() ? 14 : 30));
// Names are ticks on a numeric axis, since Plotly would read a name such as "2020" as a number or a date.
const namedAxis = (names, more) => ({
  tickvals: names.map((_, i) => i), ticktext: names.map(tickName), showgrid: false, zeroline: false, ...more,
});

// Menus that narrow a figure to one context or hypothesis, and the entries that they leave.
const sliceMenus = (state, changed) => [
  CONTEXTS.length > 1 && choice("Context", [["all", ""], ...CONTEXTS.map((id) => [id, id])], state, "context", changed),
  HYPOTHESES.length > 1 && choice("Hypothesis", [["all", ""], ...HYPOTHESES.map(({ id }) => [id, id])], state, "hypothesis", changed),
];
const entriesOf = ({ context, hypothesis }) =>
  ENTRIES.filter(([c, h]) => (!context || CONTEXTS[c] === context) && (!hypothesis || HYPOTHESES[h].id === hypothesis));

function heatMap(panel, names, matrix, height, clicked, darkest = 0) {
  const text = matrix.map((row, i) => row.map((x, j) => known(x) ? `${literal(names[i])}<br>${literal(names[j])}<br>${FORMATS.fixed(x)}` : ""));
  const trace = {
    type: "heatmap", z: matrix, text, hoverinfo: "text", hoverongaps: false, xgap: 1, ygap: 1, zmin: 0,
    zmax: Math.max(1e-6, darkest, ...matrix.flat()), colorscale: DISTANCE_COLOURS,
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

const saveMatrix = (name, names, matrix) => saveCsv(name, [["", ...names], ...matrix.map((row, i) => [names[i], ...row])]);

figure("support", (frame) => {
  const width = 0.8 / CONTEXTS.length;
  const centre = (c, h) => h - 0.4 + width * (c + 0.5);
  const readings = (c, h) => SCORED.flatMap((study) =>
    VOTERS.map((member) => ({ study, member, c, h, value: study.means[MODELS.indexOf(member)][c][h] }))).filter(({ value }) => known(value));
  const groups = CONTEXTS.map((_, c) => HYPOTHESES.map((_, h) => readings(c, h)));
  const shown = groups.map((row) => row.flatMap((group) => thinned(group, MOST_DOTS)));
  const dots = shown.map((group, c) => ({
    type: "scatter", mode: "markers", name: literal(contextName(c)), hoverinfo: "text",
    // Multiples of the golden ratio spread the dots evenly, and the same way each time.
    x: group.map(({ h }, i) => centre(c, h) + 0.72 * width * (((i * 0.618034) % 1) - 0.5)),
    y: group.map(({ value }) => value),
    text: group.map(({ study, member, value }) => `${literal(study.id)}<br>${literal(member)}<br>${FORMATS.signed(value)}`),
    marker: { color: colourOf(c), size: group.length > 150 ? 5 : 8, opacity: group.length > 150 ? 0.45 : 0.65 },
  }));
  const means = ENTRIES.map(([c, h]) => METRICS.means[CONTEXTS[c]][HYPOTHESES[h].id]);
  const reach = (bound) => means.map((mean) => (known(mean[bound]) ? Math.abs(mean[bound] - mean.value) : null));
  const summary = {
    type: "scatter", mode: "markers", showlegend: false, hoverinfo: "skip",
    x: ENTRIES.map(([c, h]) => centre(c, h)), y: means.map(({ value }) => value),
    marker: { color: INK, symbol: "line-ew-open", size: 26, line: { width: 2.5 } },
    error_y: { array: reach("high"), arrayminus: reach("low"), symmetric: false, color: INK, thickness: 1.5, width: 4 },
  };
  const wrapped = ({ id, name }) => `<b>${literal(id)}</b>` + (isNarrow() || HYPOTHESES.length > 4 ? "" : `<br>${literal(shorten(name, 90 / HYPOTHESES.length))}`);
  const layout = {
    height: 360,
    showlegend: CONTEXTS.length > 1,
    xaxis: namedAxis(TITLES, { ticktext: HYPOTHESES.map(wrapped), tickangle: 0, tickfont: { size: 11 }, range: [-0.5, HYPOTHESES.length - 0.5] }),
    yaxis: { range: [-1.06, 1.06], title: { text: "Score" } },
  };
  if (groups.flat().some((group) => group.length > MOST_DOTS)) frame.remark(`An even sample of ${MOST_DOTS} dots per column is drawn.`);
  return chart(frame.panel(0), [...dots, summary], layout, ({ curveNumber, pointIndex }) => {
    const { study, c, h } = shown[curveNumber][pointIndex];
    showStudy(study, { context: c, hypothesis: h });
  });
});

figure("years", (frame) => {
  const traces = CONTEXTS.map((context, c) => {
    const points = Object.entries(METRICS.by_year).map(([year, clouds]) => ({ year: Number(year), ...clouds[context] }))
      .filter(({ temperature }) => known(temperature));
    return {
      type: "scatter", mode: "lines+markers", name: literal(contextName(c)), line: { color: colourOf(c), shape: "hv" }, hoverinfo: "text",
      x: points.map(({ year }) => year), y: points.map(({ temperature }) => temperature),
      text: points.map(({ year, placed, temperature }) => `Up to ${year}: ${FORMATS.small(temperature)}, ${placed} studies`),
    };
  });
  if (traces.every(({ x }) => x.length < 2)) return frame.drop();
  const span = Math.max(...traces.map(({ x }) => x.at(-1) - x[0] || 0));
  const layout = {
    height: 280,
    xaxis: { tickformat: "d", dtick: Math.ceil(span / (isNarrow() ? 4 : 12)), showgrid: false },
    yaxis: { title: { text: "Temperature" }, rangemode: "tozero", exponentformat: "e" },
  };
  return chart(frame.panel(0), traces, layout, ({ x, curveNumber }) => showYear(x, curveNumber));
});

figure("lc", (frame) => {
  const ranked = SCORED.filter(({ id }) => MEAN_DISTANCE.has(id)).sort((a, b) => MEAN_DISTANCE.get(a.id) - MEAN_DISTANCE.get(b.id));
  if (ranked.length < 2) return frame.drop();
  const [studies, state] = [thinned(ranked, MOST_ROWS), { context: "", hypothesis: "" }];
  const names = studies.map(({ id }) => id);
  const matrix = () => studies.map((a) => studies.map((b) => (a === b ? null : msd(a.position.value, b.position.value, entriesOf(state)))));
  const height = isNarrow() ? 320 : Math.min(820, 300 + 14 * studies.length);
  const compare = (i, j) => showStudyPair(studies[i], studies[j], state.context ? CONTEXTS.indexOf(state.context) : undefined);
  const draw = () => heatMap(frame.panel(0), names, matrix(), height, compare);
  frame.panel(0).style.maxWidth = `${height + 120}px`;
  frame.controls(sliceMenus(state, draw), action("CSV", () => saveMatrix("lc", names, matrix())));
  if (studies.length < ranked.length) frame.remark(`${studies.length} of ${FORMATS.count(ranked.length)} studies, evenly spaced by rank.`);
  return draw();
});

figure("distance", (frame) => {
  if (!MEAN_DISTANCE.size) return frame.drop();
  const state = { study: SCORED.find(({ id }) => id === METRICS.distances.reference) ?? SCORED[0] };
  const ranking = () => SCORED.filter((study) => study !== state.study)
    .map((study) => ({ study, values: CONTEXTS.map((context) => msd(study.position.value, state.study.position.value, entriesOf({ context }))) }))
    .filter(({ values }) => values.some(known))
    .sort((a, b) => a.values.findLast(known) - b.values.findLast(known));

  function draw() {
    const all = ranking();
    const rows = thinned(all, MOST_ROWS);
    const traces = CONTEXTS.map((_, c) => {
      const mean = average(all.map(({ values }) => values[c]).filter(known));
      return {
        type: "bar", marker: { color: colourOf(c) }, hoverinfo: "text",
        name: literal(contextName(c)) + (known(mean) ? `, mean ${FORMATS.fixed(mean)}` : ""),
        x: rows.map((_, i) => i), y: rows.map(({ values }) => values[c]),
        hovertext: rows.map(({ study, values }) => `${literal(study.id)}<br>${known(values[c]) ? FORMATS.fixed(values[c]) : ""}`),
      };
    });
    const layout = {
      height: 400, showlegend: true,
      xaxis: namedAxis(rows.map(({ study }) => study.id), { tickangle: isNarrow() ? -90 : -50, tickfont: { size: isNarrow() && rows.length > 20 ? 8 : 11 } }),
      yaxis: { title: { text: `MSD to ${tickName(state.study.id)}` }, rangemode: "tozero" },
    };
    frame.remark(rows.length < all.length ? `${rows.length} of ${FORMATS.count(all.length)} studies, evenly spaced by rank; the CSV has all.` : "");
    return chart(frame.panel(0), traces, layout, ({ pointIndex, curveNumber }) => showStudyPair(rows[pointIndex].study, state.study, curveNumber));
  }

  frame.controls(
    choice("Study", SCORED.map((study) => [study.id, study]), state, "study", draw),
    action("CSV", () => saveCsv("distance", [["Study", ...CONTEXTS], ...ranking().map(({ study, values }) => [study.id, ...values])])));
  return draw();
});

figure("ac", (frame) => {
  if (!known(METRICS.ac)) return frame.drop();
  const state = { context: "", hypothesis: "" };
  const height = Math.max(320, 190 + 30 * VOTERS.length);
  const othersOf = (member) => VOTERS.filter((other) => other !== member);
  const matrixOf = ({ context, hypothesis }) => {
    const { ac_pairs: pairs } = METRICS.parts.find((part) => part.context === context && part.hypothesis === hypothesis);
    return VOTERS.map((a) => VOTERS.map((b) => pairs[a][b] ?? null));
  };

  function members() {
    const slices = CONTEXTS.map((id) => ({ context: CONTEXTS.length > 1 ? id : "", hypothesis: state.hypothesis }));
    const bars = slices.map((slice, c) => ({
      type: "bar", orientation: "h", name: literal(CONTEXTS[c]), showlegend: CONTEXTS.length > 1, marker: { color: colourOf(c) },
      y: VOTERS.map((_, i) => i), x: matrixOf(slice).map((row) => average(row.filter(known))), hovertemplate: "%{x:.3f}<extra></extra>",
    }));
    const { study, hypothesis, full } = METRICS.shuffles;
    const lines = [
      ["AC", METRICS.ac, INK, "solid"],
      ["Study shuffle", study.mean, AGAINST, "dash"],
      ["Hypothesis shuffle", hypothesis.mean, MUTED, "dashdot"],
      ["Full shuffle", full.mean, MUTED, "dot"],
    ].filter(([, value]) => known(value)).map(([name, value, color, dash]) => ({
      type: "scatter", mode: "lines", name, hoverinfo: "skip", x: [value, value], y: [-0.5, VOTERS.length - 0.5], line: { color, dash, width: 1.5 },
    }));
    const layout = {
      height,
      xaxis: { title: { text: `Mean MSD to the other members${state.hypothesis && `, ${literal(state.hypothesis)}`}` }, rangemode: "tozero" },
      yaxis: namedAxis(VOTERS, { autorange: "reversed" }),
    };
    return chart(frame.panel(1), [...bars, ...lines], layout, ({ y, curveNumber }) =>
      showDisagreements(VOTERS[y], othersOf(VOTERS[y]), entriesOf(slices[curveNumber])));
  }

  async function draw() {
    frame.panel(1); // Both panels take their room before either is measured.
    const compare = (i, j) => showDisagreements(VOTERS[i], [VOTERS[j]], entriesOf(state));
    // The scale reaches chance, so that members who agree never look dark.
    await heatMap(frame.panel(0), VOTERS, matrixOf(state), isNarrow() ? 290 : height, compare, METRICS.shuffles.study.mean);
    await members();
  }

  frame.controls(sliceMenus(state, draw), action("CSV", () => saveMatrix("ac", VOTERS, matrixOf(state))));
  return draw();
});
