// The map's data, and the little arithmetic that the page does for whichever studies are chosen.
"use strict";

const { studies: STUDIES, models: MODELS, contexts: CONTEXTS, metrics: METRICS } = DATA;
const { hypotheses: HYPOTHESES, factors: FACTORS } = DATA.glossary;
const [ABSENT, NOT_ADDRESSED, FAILED, SPECIFIC, GENERAL] = "01234";
const [FOR, AGAINST] = ["#2166ac", "#b2182b"];

// A quote whose passage is at hand comes as a span of it.
for (const { quotes, passages } of STUDIES)
  for (const one of quotes) if (one.span) one.quote = passages[one.passage].slice(...one.span);

const STUDY = new Map(STUDIES.map((study) => [study.id, study]));
const SCORED = STUDIES.filter((study) => study.position?.value.flat().some((x) => x != null));
const VOTERS = METRICS.selection.members.filter((name) => METRICS.members[name].scored);
const [OUTLIERS, GENERAL_ONLY] = [
  new Set(METRICS.distances.outliers),
  new Set(METRICS.selection.general_only),
];
const MEAN_DISTANCE = new Map(Object.entries(METRICS.distances.mean));

const known = (x) => x != null;
const average = (values) => (values.length ? values.reduce((sum, x) => sum + x) / values.length : null);
const plural = (count, one, many = `${one}s`) => `${FORMATS.count(count)} ${count === 1 ? one : many}`;
const factorCode = (factor) => `F${String(factor.number).padStart(2, "0")}`;
const entryName = (c, h) => (CONTEXTS.length > 1 ? `${CONTEXTS[c]} ` : "") + HYPOTHESES[h].id;
const ENTRIES = CONTEXTS.flatMap((_, c) => HYPOTHESES.map((_, h) => [c, h]));

function contextName(c) {
  const context = DATA.glossary.contexts[c];
  return context
    ? `${context.name[0].toUpperCase()}${context.name.slice(1)} (${context.id})`
    : "All evidence";
}

// The mean-square difference of two [context][hypothesis] arrays, over the entries that both have.
function msd(a, b, entries = ENTRIES) {
  return average(
    entries.filter(([c, h]) => known(a[c][h]) && known(b[c][h])).map(([c, h]) => (a[c][h] - b[c][h]) ** 2),
  );
}

// A study's cells, as a function from (member, context, factor) to { state, score, evidence, other }.
function cellsOf(study) {
  let next = 0;
  const scores = [...study.states].map((state) => (state >= SPECIFIC ? study.scores[next++] : null));
  return (m, c, f) => {
    const index = (m * CONTEXTS.length + c) * FACTORS.length + f;
    return {
      state: study.states[index],
      score: scores[index],
      evidence: study.quotes[study.cites[index]],
      other: (study.other[index] ?? []).map(([role, quote]) => ({ role, evidence: study.quotes[quote] })),
    };
  };
}

// At most `most` items, evenly spaced, with the first and the last.
function thinned(items, most) {
  if (items.length <= most) return items;
  return Array.from({ length: most }, (_, i) => items[Math.round((i * (items.length - 1)) / (most - 1))]);
}

const NOTES = new Map([
  ...METRICS.distances.central.map((id) => [id, "central"]),
  ...METRICS.distances.outliers.map((id) => [id, "outlier"]),
  ...METRICS.selection.silent.map((id) => [id, "addresses no factor"]),
  ...(METRICS.selection.members.length ? METRICS.selection.unjudged : []).map((id) => [
    id,
    "not fully judged",
  ]),
  ...METRICS.selection.excluded.map((id) => [id, "excluded"]),
  ...Object.entries(METRICS.selection.versions).map(([id, kept]) => [
    id,
    `another version of ${kept}, not counted`,
  ]),
]);

const noteOn = (study) =>
  [NOTES.get(study.id), GENERAL_ONLY.has(study.id) && "general evidence only"].filter(Boolean).join("; ");

function scoreChip(score, ...extra) {
  const strength = Math.round(8 + 42 * Math.abs(score));
  const style = `background: color-mix(in srgb, ${score < 0 ? AGAINST : FOR} ${score ? strength : 0}%, white)`;
  return html("span", { class: "chip", style }, FORMATS.signed(score), extra);
}

// A coordinate with the number of factors that it rests on.
function coordinateChip(study, c, h) {
  const [value, count] = [study.position?.value[c][h], study.position?.factors[c][h]];
  return known(value) ? scoreChip(value, html("small", { title: plural(count, "factor") }, count)) : null;
}
