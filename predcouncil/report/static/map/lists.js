// The tables that lead to evidence: the studies, and the quotes.
"use strict";

const studyColumn = (studyOf, where = () => ({})) => ({
  label: "Study",
  format: "text",
  value: (row) => studyOf(row).id,
  show: (row) => link(studyOf(row).id, () => showStudy(studyOf(row), where(row))),
});

function studyTable(node, title, rows, note) {
  const field = (label, key, more) =>
    STUDIES.some((study) => study[key]) && {
      label,
      format: "text",
      value: (study) => study[key] && String(study[key]),
      ...more,
    };
  const name = studyColumn((study) => study);
  const coordinates = ENTRIES.flatMap(([c, h]) => [
    {
      label: entryName(c, h),
      format: "signed",
      value: (study) => study.position?.value[c][h],
      show: (study) =>
        known(study.position?.value[c][h])
          ? html(
              "button",
              { type: "button", onclick: () => showStudy(study, { context: c, hypothesis: h }) },
              coordinateChip(study, c, h),
            )
          : null,
    },
    {
      label: `${entryName(c, h)} factors`,
      format: "count",
      hidden: true,
      value: (study) => study.position?.factors[c][h],
    },
  ]);
  const columns = [
    {
      ...name,
      show: (study) => [
        name.show(study),
        study.title && html("div", { class: "claim", title: study.title }, shorten(study.title, 48)),
      ],
    },
    field("Title", "title", { hidden: true }),
    field("DOI", "doi", { hidden: true }),
    field("Year", "year"),
    field("Type", "type"),
    ...coordinates,
    { label: "Distance", format: "fixed", value: ({ id }) => MEAN_DISTANCE.get(id) },
    { label: "Note", format: "text", value: noteOn },
  ];
  dataTable(node, { name: "studies", title, columns: columns.filter(Boolean), rows, note });
}

function showYear(year) {
  const node = html("div", { class: "table" });
  studyTable(
    node,
    "The studies that this year added",
    SCORED.filter((study) => study.year === year),
  );
  openDialog(String(year), node);
}

// One row for each passage that is cited for a factor, however many members and contexts cite it.
function quoteRows(study) {
  const [cellAt, rows] = [cellsOf(study), new Map()];
  for (const [index, quote] of Object.entries(study.cites)) {
    const [f, c, m] = [
      index % FACTORS.length,
      Math.floor(index / FACTORS.length) % CONTEXTS.length,
      Math.floor(index / FACTORS.length / CONTEXTS.length),
    ];
    const { score, evidence } = cellAt(m, c, f);
    if (!known(score) || !evidence.quote) continue;
    const key = [f, quote, Math.sign(score)].join();
    if (!rows.has(key))
      rows.set(key, {
        study,
        factor: FACTORS[f],
        evidence,
        c,
        contexts: new Set(),
        members: new Set(),
        scores: [],
      });
    const row = rows.get(key);
    row.contexts.add(CONTEXTS[c]);
    row.members.add(MODELS[m] + (METRICS.members[MODELS[m]].counted ? "" : " (left out)"));
    row.scores.push(score);
  }
  return [...rows.values()].map((row) => ({ ...row, score: average(row.scores) }));
}

{
  const scored = new Set(SCORED);
  studyTable(
    document.getElementById("table-studies"),
    "Where each study stands",
    [...SCORED, ...STUDIES.filter((study) => !scored.has(study))],
    "Each council mean is followed by the number of factors that it rests on. A dash is no score, never 0. " +
      "Distance is the mean MSD to the other studies. Click a study for its evidence.",
  );

  dataTable(document.getElementById("table-quotes"), {
    name: "quotes",
    title: "The quotes, strongest first",
    rows: STUDIES.filter((study) => study.quotes.length)
      .flatMap(quoteRows)
      .sort((a, b) => Math.abs(b.score) - Math.abs(a.score)),
    columns: [
      studyColumn(
        ({ study }) => study,
        ({ c, factor }) => ({ context: c, factor: factor.number }),
      ),
      { label: "Factor", format: "text", value: ({ factor }) => `${factorCode(factor)} ${factor.name}` },
      {
        label: "Context",
        format: "text",
        hidden: CONTEXTS.length < 2,
        value: ({ contexts }) => [...contexts].join(", "),
      },
      {
        label: "Score",
        format: "signed",
        value: ({ score }) => score,
        show: ({ score }) => scoreChip(score),
      },
      { label: "Quote", format: "text", value: ({ evidence }) => evidence.quote },
      { label: "Page", format: "count", value: ({ evidence }) => evidence.page },
      { label: "Section", format: "text", hidden: true, value: ({ evidence }) => evidence.section },
      { label: "Cited by", format: "text", value: ({ members }) => [...members].join(", ") },
    ],
  });
}
