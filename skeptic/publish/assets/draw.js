// Elements and charts. Text only ever becomes a text node, so markup from a target cannot act.

const UNSEEN = /[\p{Cc}\p{Cf}]/gu;
const CONFIRMED_AT = 0.35, RETIRED_AT = 0.7, PRIOR = 2 / 3;

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  for (const child of children.flat(Infinity)) {
    if (child instanceof Node) node.append(child);
    else if (child || child === 0) node.append(String(child).replace(UNSEEN, " "));
  }
  return node;
}

// h("p.note", "text") or h("a", {href}, "text")
function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  if (classes.length) attributes.class = classes.join(" ");
  return fill(document.createElement(tag), attributes, children);
}

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const words = (text) => String(text ?? "").split("`").map((part, i) => (i % 2 ? h("code", part) : part));
const spaced = (name) => String(name).replaceAll("_", " ");
const count = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;
const badge = (state) => h("span.badge", { "data-state": state }, spaced(state));
const clock = (at) => new Date(at * 1000).toLocaleString([], { dateStyle: "medium", timeStyle: "short" });

function copyButton(text, label = "Copy") {
  const button = h("button.copy", { type: "button" }, label);
  button.onclick = async () => {
    button.textContent = await navigator.clipboard.writeText(text()).then(() => "Copied", () => "Not allowed");
    setTimeout(() => (button.textContent = label), 1500);
  };
  return button;
}

function table(name, heads, rows) {
  const head = h("thead", h("tr", heads.map((text) => h("th", { scope: "col" }, text))));
  return h(`table.${name}`, head, h("tbody", rows));
}

// Readings come in bursts hours apart, so they are spaced evenly and the ends carry the times.
function posterior(finding) {
  const values = [PRIOR, ...finding.history];
  const [width, height, left, right, pad] = [400, 104, 16, 84, 8];
  const x = (i) => left + (i * (width - left - right)) / Math.max(values.length - 1, 1);
  const y = (p) => pad + (1 - p) * (height - 2 * pad);
  const rule = (p, name) => [
    svg("line", { x1: left, x2: width - right, y1: y(p), y2: y(p), class: name ? "rule dashed" : "rule" }),
    name ? svg("text", { x: width - right + 8, y: y(p) + 4 }, name) : svg("text", { x: 0, y: y(p) + 4 }, p),
  ];
  const label = `Chance that the docs are right: ${values.slice(-8).map((p) => p.toFixed(2)).join(", ")}`;
  const dotted = values.length <= 40 ? [...values.keys()] : [values.length - 1];
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, class: "chart", role: "img", "aria-label": label },
    [rule(0), rule(1), rule(RETIRED_AT, "0.70 retires"), rule(CONFIRMED_AT, "0.35 confirms")],
    svg("polyline", { points: values.map((p, i) => `${x(i)},${y(p)}`).join(" ") }),
    dotted.map((i) => svg("circle", { cx: x(i), cy: y(values[i]), r: 2.5 }, svg("title", {}, values[i].toFixed(2)))),
  );
}

function shareBar(counts) {
  const parts = Object.keys(counts).filter((name) => counts[name]).map((name) => {
    const part = h("span", { "data-state": name });
    part.style.flexGrow = counts[name];
    return part;
  });
  return h("div.bar", { "aria-hidden": "true" }, parts);
}

// A score is -1, 0 or 1, so a paired difference lies between -2 and 2.
function intervalPlot({ mean, low, high, status }) {
  if (mean === null) return "";
  const x = (value) => `${50 + 24 * Math.max(-2, Math.min(2, value))}%`;
  return svg(
    "svg",
    { class: "interval", "data-state": status, "aria-hidden": "true" },
    svg("line", { x1: x(-2), x2: x(2), y1: 10, y2: 10, class: "rule" }),
    svg("line", { x1: x(0), x2: x(0), y1: 0, y2: 20, class: "zero" }),
    svg("line", { x1: x(low), x2: x(high), y1: 10, y2: 10, class: "range" }),
    svg("circle", { cx: x(mean), cy: 10, r: 4.5 }),
  );
}

function trialCharts(trials) {
  if (trials.error) return [h("h2", "Trials"), h("p", words(trials.error))];
  const outcomes = ["right", "abstained", "wrong"];
  const signed = (n) => (n > 0 ? "+" : "") + n.toFixed(2);
  const arms = Object.entries(trials.arms).map(([name, arm]) =>
    h("tr", h("td", spaced(name)), h("td.wide", shareBar(arm)), outcomes.map((each) => h("td.number", arm[each]))));
  const recipes = trials.recipes.map((recipe) => h(
    "tr",
    h("td", words(recipe.title)),
    h("td.wide", intervalPlot(recipe)),
    h("td.number", recipe.mean !== null && signed(recipe.mean), " ",
      h("small", recipe.mean !== null && `${signed(recipe.low)} to ${signed(recipe.high)}`)),
    h("td.number", recipe.pairs),
    h("td", badge(recipe.status)),
  ));
  return [
    h("h2", "Trials ", h("small", `${count(trials.pairs, "pair")}, ${trials.state}, executor: ${trials.executor}`)),
    h("p", words(trials.licenses)),
    h("div.charts",
      table("arms", ["Arm", "Outcomes", ...outcomes.map(badge)], arms),
      recipes.length > 0 && table("recipes", ["Recipe", "Gain, from -2 to 2", "Mean", "Pairs", "Status"], recipes)),
  ];
}
