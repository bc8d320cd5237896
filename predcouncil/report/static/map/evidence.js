// What a click opens: a study's factors, each member's score, and the quotes behind them.
"use strict";

const WHY_NO_SCORE = {
  [ABSENT]: ["", "not asked"],
  [NOT_ADDRESSED]: ["·", "not addressed"],
  [FAILED]: ["failed", "failed"],
};

function scoreCell(cell) {
  const { state, score } = cell;
  if (!known(score))
    return html("td", { class: "none", title: WHY_NO_SCORE[state][1] }, WHY_NO_SCORE[state][0]);
  return html(
    "td",
    {},
    scoreChip(
      score,
      state === GENERAL && CONTEXTS.length > 1 && html("small", { title: "general evidence" }, "g"),
    ),
    inRole(cell, "conflicting").length > 0 && html("div", { class: "mixed" }, "mixed"),
  );
}

function factorRows(study, factor, cells, members) {
  const name = html(
    "th",
    { scope: "row", class: "text" },
    `${factorCode(factor)} ${factor.name}`,
    html("div", { class: "claim" }, factor.claim),
  );
  const quotes = [
    ...quoteBlocks(study, cells, members),
    ...quoteBlocks(study, cells, members, "conflicting"),
    uncountedBlock(study, cells, members, "Other passages"),
  ].filter(Boolean);
  return html(
    "tbody",
    { "data-factor": factor.number },
    html("tr", {}, name, cells.map(scoreCell)),
    quotes.length > 0 && html("tr", {}, html("td", { class: "text", colspan: members.length + 1 }, quotes)),
  );
}

function hypothesisBlock(study, cellAt, c, h, members) {
  const asked = FACTORS.map((factor, f) => ({ factor, cells: members.map((m) => cellAt(m, c, f)) })).filter(
    ({ factor, cells }) =>
      factor.hypothesis === HYPOTHESES[h].id && cells.some(({ state }) => state !== ABSENT),
  );
  const telling = asked.filter(({ cells }) => cells.some(({ state }) => state >= FAILED));
  const silent = asked.filter((row) => !telling.includes(row));
  const label = ({ factor }) => `${factorCode(factor)} ${factor.name}`;
  const heading = (m) =>
    html("th", { scope: "col" }, MODELS[m], !METRICS.members[MODELS[m]].counted && " (left out)");
  const [value, count] = [study.position?.value[c][h], study.position?.factors[c][h]];
  return html(
    "div",
    { class: "hypothesis", "data-hypothesis": h },
    html(
      "h3",
      {},
      `${HYPOTHESES[h].id} ${HYPOTHESES[h].name} `,
      known(value) && [
        scoreChip(value),
        html("span", { class: "note" }, ` council mean, from ${plural(count, "factor")}`),
      ],
    ),
    telling.length > 0 &&
      html(
        "div",
        { class: "scroll" },
        html(
          "table",
          { class: "evidence" },
          html("thead", {}, html("tr", {}, html("th", { class: "text" }, "Factor"), members.map(heading))),
          telling.map(({ factor, cells }) => factorRows(study, factor, cells, members)),
        ),
      ),
    silent.length > 0 &&
      html(
        "p",
        { class: "note" },
        telling.length ? `Not addressed: ${silent.map(label).join("; ")}.` : "No factor is addressed.",
      ),
    silent.map((row) => uncountedBlock(study, row.cells, members, label(row))),
    !asked.length && html("p", { class: "note" }, "No factor was judged."),
  );
}

function studyBlock(study, context) {
  const cellAt = cellsOf(study);
  const size = CONTEXTS.length * FACTORS.length;
  const statesOf = (m) => study.states.slice(m * size, (m + 1) * size);
  const everyone = MODELS.map((_, m) => m);
  // In a large council, columns with nothing in them would crowd out the rest.
  const speaking = everyone.filter((m) => [...statesOf(m)].some((state) => state >= FAILED));
  const members = MODELS.length > 4 && speaking.length ? speaking : everyone;
  const mute = everyone.filter((m) => !members.includes(m)).map((m) => MODELS[m]);
  const body = html("div");
  const tabs = CONTEXTS.map((_, c) => action(contextName(c), () => show(c)));

  function show(c) {
    tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", index === c));
    body.replaceChildren(...HYPOTHESES.map((_, h) => hypothesisBlock(study, cellAt, c, h, members)));
  }

  show(
    context ??
      Math.max(
        0,
        CONTEXTS.findIndex((_, c) => study.means.some((means) => means[c].some(known))),
      ),
  );
  return [
    study.title && html("p", { class: "title" }, study.title),
    html(
      "p",
      { class: "note" },
      [study.year, study.type, study.doi && `doi:${study.doi}`, noteOn(study)].filter(Boolean).join(" · "),
    ),
    CONTEXTS.length > 1 && html("p", { class: "controls" }, tabs),
    body,
    html(
      "p",
      { class: "note" },
      "A dot means that the member found the factor not addressed. ",
      CONTEXTS.length > 1 &&
        study.states.includes(GENERAL) &&
        "A “g” marks general evidence, which is about no particular context and counts for all. ",
      Object.values(study.other).some((found) => found.some(([role]) => role === "conflicting")) &&
        "A mixed score is the balance of passages on both sides. ",
      mute.length > 0 && `No score from ${mute.join(", ")}. `,
      study.scores.length > 0 && !Object.keys(study.cites).length && "These scores came without quotes.",
    ),
    study.reasoning.map(
      (log, m) =>
        log && html("details", {}, html("summary", {}, `Reasoning of ${MODELS[m]}`), html("pre", {}, log)),
    ),
  ];
}

function showStudy(study, { context, hypothesis, factor } = {}) {
  openDialog(study.id, studyBlock(study, context));
  const target = known(factor)
    ? `[data-factor="${factor}"]`
    : hypothesis > 0 && `[data-hypothesis="${hypothesis}"]`;
  if (target) document.querySelector(`dialog ${target}`)?.scrollIntoView();
}

function showStudyPair(first, second, context) {
  const row = (study) =>
    html(
      "tr",
      {},
      html("th", { class: "text" }, study.id),
      ENTRIES.map(([c, h]) => html("td", {}, coordinateChip(study, c, h) ?? "–")),
    );
  openDialog(
    `${first.id} and ${second.id}`,
    html(
      "div",
      { class: "scroll" },
      html(
        "table",
        {},
        html(
          "tr",
          {},
          html("th"),
          ENTRIES.map(([c, h]) => html("th", {}, entryName(c, h))),
        ),
        row(first),
        row(second),
      ),
    ),
    [first, second].map((study) => [html("h2", { class: "study" }, study.id), studyBlock(study, context)]),
  );
}

// The studies on which one member lies furthest from some others.
function showDisagreements(member, others, entries = ENTRIES) {
  const means = (study, name) => study.means[MODELS.indexOf(name)];
  const distance = (study) =>
    average(others.map((other) => msd(means(study, member), means(study, other), entries)).filter(known));
  const rows = SCORED.map((study) => [study, distance(study)])
    .filter(([, x]) => known(x))
    .sort((a, b) => b[1] - a[1]);
  const node = html("div", { class: "table" });
  const columns = [
    {
      label: "Study",
      format: "text",
      value: ([study]) => study.id,
      show: ([study]) => link(study.id, () => showStudy(study)),
    },
    { label: "Mean-square difference", format: "fixed", value: ([, x]) => x },
  ];
  dataTable(node, { name: "disagreements", title: "Where they differ most", columns, rows });
  openDialog(`${member} against ${others.length > 1 ? "the others" : others[0]}`, node);
}
