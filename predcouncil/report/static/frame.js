// What every report shares: building elements, saving files, figures, controls and the dialog.
// Text from papers and models enters the page only as text nodes, or through `literal` into Plotly.
"use strict";

const DATA = JSON.parse(document.getElementById("data").textContent);
const FONT = getComputedStyle(document.body).fontFamily;
const [INK, MUTED, GRID] = ["#1b2430", "#5b6675", "#e3e7ec"];
const PALETTE = ["#0f766e", "#c2610c", "#6d4bc3", "#b0306a", "#4d7c0f", "#2563a8"];
const SVG = "http://www.w3.org/2000/svg";

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value != null && value !== false) node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}

const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS(SVG, tag), attributes, children);
const action = (label, onclick) => html("button", { class: "action", type: "button", onclick }, label);
const link = (label, onclick) => html("button", { class: "link", type: "button", onclick }, label);
const colourOf = (index) => PALETTE[index % PALETTE.length];
const shorten = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

// Plotly reads its own dialect of HTML in every label.
const literal = (text) => String(text).replace(/&/g, "&amp;").replace(/</g, "&lt;").replace(/>/g, "&gt;");

const FORMATS = {
  text: String,
  count: (x) => x.toLocaleString("en"),
  fixed: (x) => x.toFixed(3).replace("-", "−"),
  signed: (x) => (Math.abs(x) < 0.005 ? "" : x > 0 ? "+" : "−") + Math.abs(x).toFixed(2),
  small: (x) => x.toPrecision(3),
  percent: (x) => `${(100 * x).toFixed(1)}%`,
  p: (x) => (x < 0.001 ? "< 0.001" : x.toFixed(3)),
};

function save(name, type, text) {
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

// A menu of [label, value] pairs, which keeps the chosen value in state[key]. One option needs no menu.
function choice(label, options, state, key, changed) {
  if (options.length < 2) return null;
  const menu = html(
    "select",
    { "aria-label": label },
    options.map(([text]) => html("option", {}, text)),
  );
  menu.selectedIndex = Math.max(
    0,
    options.findIndex(([, value]) => value === state[key]),
  );
  menu.addEventListener("change", () => {
    state[key] = options[menu.selectedIndex][1];
    changed();
  });
  return html("label", {}, `${label} `, menu);
}

function openDialog(title, ...content) {
  const dialog = document.querySelector("dialog");
  const bar = html(
    "div",
    { class: "bar" },
    html("h2", {}, title),
    action("Close", () => dialog.close()),
  );
  dialog.replaceChildren();
  fill(dialog, { "aria-label": title }, [bar, content]);
  hideTip();
  if (!dialog.open) dialog.showModal();
  dialog.scrollTop = 0;
}

function showTip(event, text) {
  const tip = document.getElementById("tooltip");
  Object.assign(tip, { textContent: text, hidden: false });
  tip.style.left = `${Math.max(4, Math.min(event.clientX + 14, innerWidth - tip.offsetWidth - 4))}px`;
  tip.style.top = `${Math.min(event.clientY + 14, innerHeight - tip.offsetHeight - 4)}px`;
}

function hideTip() {
  document.getElementById("tooltip").hidden = true;
}

// Figures are drawn one after another, so that the page answers while a large one is still loading.
let drawing = Promise.resolve();

// Fill the template's figure NAME. `draw` gets { panel(i), controls(...), remark(text), drop() }.
function figure(name, draw) {
  const node = document.getElementById(`figure-${name}`);
  if (!node) return;
  const panels = node.querySelector(".panels");
  const saver = action("SVG", () => saveFigure(name, [...panels.children]));
  const frame = {
    panel(index) {
      while (panels.children.length <= index) panels.append(html("div"));
      return panels.children[index];
    },
    controls: (...items) =>
      node.querySelector(".controls").replaceChildren(...items.flat().filter(Boolean), saver),
    remark: (text) => (node.querySelector(".remark").textContent = text),
    drop: () => node.remove(),
  };
  frame.controls();
  drawing = drawing
    .then(() => new Promise(setTimeout))
    .then(() => draw(frame))
    .catch(reportError);
}

// The panels side by side, as one vector file.
async function saveFigure(name, panels) {
  const sheet = svg("svg");
  let [width, height] = [0, 0];
  for (const panel of panels) {
    const size = { width: panel.clientWidth, height: panel.clientHeight };
    let picture = panel.querySelector("svg").cloneNode(true);
    if (panel.layout) {
      const address = await Plotly.toImage(panel, { format: "svg", ...size });
      const source = decodeURIComponent(address.slice(address.indexOf(",") + 1));
      picture = new DOMParser().parseFromString(source, "image/svg+xml").documentElement;
    }
    sheet.append(fill(picture, { x: width, ...size }, []));
    [width, height] = [width + size.width, Math.max(height, size.height)];
  }
  sheet.prepend(svg("rect", { width, height, fill: "white" }));
  fill(sheet, { width, height, viewBox: `0 0 ${width} ${height}` }, []);
  save(`${name}.svg`, "image/svg+xml", new XMLSerializer().serializeToString(sheet));
}

// A Plotly chart in the page's style. `clicked` gets the point under the pointer.
async function chart(panel, traces, layout, clicked) {
  const axis = { gridcolor: GRID, zerolinecolor: "#9aa3af", automargin: true, fixedrange: true };
  const template = {
    layout: {
      font: { family: FONT, size: 12, color: INK },
      margin: { t: 28, r: 10, b: 10, l: 10 },
      legend: { orientation: "h", x: 0, y: 1, yanchor: "bottom" },
      hovermode: "closest",
      hoverlabel: { bgcolor: INK, bordercolor: INK, font: { color: "white", family: FONT } },
      xaxis: axis,
      yaxis: axis,
    },
  };
  panel.style.height = `${layout.height}px`;
  await Plotly.react(
    panel,
    traces,
    { template, ...layout, height: undefined },
    { displayModeBar: false, responsive: true },
  );
  panel.removeAllListeners("plotly_click");
  if (clicked) panel.on("plotly_click", (event) => clicked(event.points[0]));
}

for (const section of document.querySelectorAll("main > section")) {
  document
    .querySelector("nav")
    .append(html("a", { href: `#${section.id}` }, section.querySelector("h2").textContent));
}

// The dialog's own padding belongs to it too, so tell the backdrop by position.
document.querySelector("dialog").addEventListener("click", (event) => {
  const { left, right, top, bottom } = event.currentTarget.getBoundingClientRect();
  const inside =
    event.clientX >= left && event.clientX <= right && event.clientY >= top && event.clientY <= bottom;
  if (event.target === event.currentTarget && !inside) event.currentTarget.close();
});

addEventListener("load", () => drawing.then(() => (document.body.dataset.drawn = "true")));
