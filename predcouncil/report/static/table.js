// Tables that sort, search and save as CSV.
"use strict";

const PAGE_ROWS = 20;
const compareText = new Intl.Collator("en", { numeric: true }).compare;
const searchable = (text) => text.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();

// A spreadsheet runs text that starts with = + - or @, unless an apostrophe comes first.
function csvCell(value) {
  if (typeof value !== "string") return value ?? "";
  return `"${(/^'*\s*[=+\-@]/.test(value) ? `'${value}` : value).replaceAll('"', '""')}"`;
}

function saveCsv(name, rows) {
  // The byte-order mark tells Excel that this is UTF-8.
  save(`${name}.csv`, "text/csv", `\ufeff${rows.map((row) => row.map(csvCell).join(",")).join("\r\n")}\r\n`);
}

// A column is { label, format, value(row) }, with `show(row)` for a cell of its own, or `hidden` to keep it to
// the search and the CSV.
function dataTable(node, { name, title, columns, rows, note = "", reasons = [] }) {
  if (!node || !rows.length) return;
  const state = {
    words: [],
    by: null,
    sign: 1,
    limit: rows.length > 2 * PAGE_ROWS ? PAGE_ROWS : rows.length,
  };
  const visible = columns.filter((column) => !column.hidden);
  const textual = columns.filter((column) => column.format === "text");
  const [body, footer] = [html("tbody"), html("p", { class: "note" })];
  let texts;

  function chosen() {
    let found = [...rows];
    if (state.words.length) {
      texts ??= rows.map((row) => searchable(textual.map((column) => column.value(row) ?? "").join(" ")));
      found = rows.filter((_, index) => state.words.every((word) => texts[index].includes(word)));
    }
    if (!state.by) return found;
    const order = state.by.format === "text" ? compareText : (a, b) => a - b;
    return found.sort((first, second) => {
      const [a, b] = [state.by.value(first), state.by.value(second)];
      return a == null || b == null ? (a == null) - (b == null) : state.sign * order(a, b);
    });
  }

  function cell(column, row) {
    const value = column.value(row);
    const kind = column.format !== "text" ? null : value?.length > 40 ? "text long" : "text";
    return html(
      "td",
      { class: kind },
      column.show?.(row) ?? (value == null ? "–" : FORMATS[column.format](value)),
    );
  }

  function draw() {
    const found = chosen();
    const shown = found.slice(0, state.limit);
    body.replaceChildren(
      ...shown.map((row) =>
        html(
          "tr",
          {},
          visible.map((column) => cell(column, row)),
        ),
      ),
    );
    footer.hidden = shown.length === rows.length;
    footer.replaceChildren(`${FORMATS.count(shown.length)} of ${FORMATS.count(found.length)} rows. `);
    if (shown.length < found.length)
      footer.append(link("Show more", () => draw((state.limit += 5 * PAGE_ROWS))));
  }

  function sortBy(column, heading) {
    Object.assign(state, { sign: state.by === column ? -state.sign : 1, by: column });
    for (const other of headings) other.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", state.sign > 0 ? "ascending" : "descending");
    draw();
  }

  function search(event) {
    state.words = searchable(event.target.value).split(/\s+/).filter(Boolean);
    draw();
  }

  const headings = visible.map((column, index) =>
    html(
      "th",
      { scope: "col", class: column.format === "text" && "text" },
      html("button", { type: "button", onclick: () => sortBy(column, headings[index]) }, column.label),
    ),
  );
  const values = () => chosen().map((row) => columns.map((column) => column.value(row)));
  const controls = html(
    "div",
    { class: "controls" },
    (rows.length > 12 || columns.some((column) => column.show)) &&
      html("input", {
        type: "search",
        placeholder: "Search",
        "aria-label": `Search ${title}`,
        oninput: search,
      }),
    action("CSV", () => saveCsv(name, [columns.map((column) => column.label), ...values()])),
  );
  fill(node, {}, [
    html("div", { class: "bar" }, html("h3", {}, title), controls),
    html("div", { class: "scroll" }, html("table", {}, html("thead", {}, html("tr", {}, headings)), body)),
    footer,
    note && html("p", { class: "note" }, note),
    reasons.length > 0 && html("p", { class: "note" }, `– is undefined. ${reasons.join(" ")}`),
  ]);
  draw();
}

for (const [name, table] of Object.entries(DATA.tables)) {
  const columns = Object.entries(table.columns).map(([label, format], i) => ({
    label,
    format,
    value: (row) => row[i],
  }));
  dataTable(document.getElementById(`table-${name}`), { ...table, name, columns });
}
