// Support and temperature as Plotly charts, and what all flat charts share.
"use strict";

const MOST_DOTS = 400;

const isNarrow = () => innerWidth < 700;
const tickName = (name) => literal(shorten(name, isNarrow() ? 14 : 30));
// Names are ticks on a numeric axis, since Plotly would read a name such as "2020" as a number or a date.
const namedAxis = (names, more) => ({
  tickvals: names.map((_, i) => i),
  ticktext: names.map(tickName),
  showgrid: false,
  zeroline: false,
  ...more,
});

figure("support", (frame) => {
  const width = 0.8 / CONTEXTS.length;
  const centre = (c, h) => h - 0.4 + width * (c + 0.5);
  const readings = (c, h) =>
    SCORED.flatMap((study) =>
      VOTERS.map((member) => ({ study, member, c, h, value: study.means[MODELS.indexOf(member)][c][h] })),
    ).filter(({ value }) => known(value));
  const groups = CONTEXTS.map((_, c) => HYPOTHESES.map((_, h) => readings(c, h)));
  const shown = groups.map((row) => row.flatMap((group) => thinned(group, MOST_DOTS)));
  const dots = shown.map((group, c) => ({
    type: "scatter",
    mode: "markers",
    name: literal(contextName(c)),
    hoverinfo: "text",
    // Multiples of the golden ratio spread the dots evenly, and the same way each time.
    x: group.map(({ h }, i) => centre(c, h) + 0.72 * width * (((i * 0.618034) % 1) - 0.5)),
    y: group.map(({ value }) => value),
    text: group.map(
      ({ study, member, value }) => `${literal(study.id)}<br>${literal(member)}<br>${FORMATS.signed(value)}`,
    ),
    marker: {
      color: colourOf(c),
      size: group.length > 150 ? 5 : 8,
      opacity: group.length > 150 ? 0.45 : 0.65,
    },
  }));
  const means = ENTRIES.map(([c, h]) => METRICS.means[CONTEXTS[c]][HYPOTHESES[h].id]);
  const reach = (bound) =>
    means.map((mean) => (known(mean[bound]) ? Math.abs(mean[bound] - mean.value) : null));
  const summary = {
    type: "scatter",
    mode: "markers",
    showlegend: false,
    hoverinfo: "skip",
    x: ENTRIES.map(([c, h]) => centre(c, h)),
    y: means.map(({ value }) => value),
    marker: { color: INK, symbol: "line-ew-open", size: 26, line: { width: 2.5 } },
    error_y: {
      array: reach("high"),
      arrayminus: reach("low"),
      symmetric: false,
      color: INK,
      thickness: 1.5,
      width: 4,
    },
  };
  const wrapped = ({ id, name }) =>
    `<b>${literal(id)}</b>` +
    (isNarrow() || HYPOTHESES.length > 4 ? "" : `<br>${literal(shorten(name, 90 / HYPOTHESES.length))}`);
  const layout = {
    height: 360,
    showlegend: CONTEXTS.length > 1,
    xaxis: namedAxis(TITLES, {
      ticktext: HYPOTHESES.map(wrapped),
      tickangle: 0,
      tickfont: { size: 11 },
      range: [-0.5, HYPOTHESES.length - 0.5],
    }),
    yaxis: { range: [-1.06, 1.06], title: { text: "Score" } },
  };
  if (groups.flat().some((group) => group.length > MOST_DOTS))
    frame.remark(`An even sample of ${MOST_DOTS} dots per column is drawn.`);
  return chart(frame.panel(0), [...dots, summary], layout, ({ curveNumber, pointIndex }) => {
    const { study, c, h } = shown[curveNumber][pointIndex];
    showStudy(study, { context: c, hypothesis: h });
  });
});

figure("years", (frame) => {
  const traces = CONTEXTS.map((context, c) => {
    const points = Object.entries(METRICS.by_year)
      .map(([year, clouds]) => ({ year: Number(year), ...clouds[context] }))
      .filter(({ temperature }) => known(temperature));
    return {
      type: "scatter",
      mode: "lines+markers",
      name: literal(contextName(c)),
      line: { color: colourOf(c), shape: "hv" },
      hoverinfo: "text",
      x: points.map(({ year }) => year),
      y: points.map(({ temperature }) => temperature),
      text: points.map(
        ({ year, placed, temperature }) => `Up to ${year}: ${FORMATS.small(temperature)}, ${placed} studies`,
      ),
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
