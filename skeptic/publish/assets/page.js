
// State, filters and polling. A card is redrawn only when it changed, so a live page keeps its focus and scroll.

const PAGE = 100, POLL_MS = 500;
const byId = (id) => document.getElementById(id);
const inlined = JSON.parse(byId("data").textContent);
const panels = Object.keys(CARDS).map((name) => ({
  name, ...CARDS[name], filter: "all", limit: PAGE, items: [], cards: new Map(), opened: new Set(),
  list: byId(name).querySelector(".list"), filters: byId(name).querySelector(".filters"),
}));
const [promises, probes, findings] = panels;
let data = null, focused = null;

async function loadRecord(id) {
  if (inlined) return inlined.records[id];
  return fetch(`probes/${encodeURIComponent(id)}`).then((reply) => reply.json()).catch(() => null);
}

function grouped(items, keysOf) {
  const groups = new Map();
  for (const item of items) {
    for (const key of keysOf(item).filter(Boolean)) (groups.get(key) ?? groups.set(key, []).get(key)).push(item);
  }
  return (key) => groups.get(key) ?? [];
}

// Replaces a node's children only when the value that they are drawn from has changed.
function redraw(node, value, draw) {
  const drawn = JSON.stringify(value);
  if (node.drawn === drawn) return;
  node.drawn = drawn;
  node.replaceChildren();
  fill(node, {}, [draw()]);
}

function receive(next) {
  const first = !data;
  data = next;
  const ids = (items) => items.map((item) => item.id);
  const beliefsOn = grouped(data.findings, (finding) => [finding.check]);
  const probesOn = grouped(data.probes, (probe) => [probe.check]);
  const citing = grouped(data.findings, (finding) => finding.probes);
  load(promises, data.promises.map((promise, index) => ({
    ...promise,
    id: `promise-${index}`,
    claim: claimOf(probesOn(promise.check).at(-1)),
    reason: beliefsOn(promise.check).find(({ id }) => promise.reason === `see ${id}`)?.observed ?? promise.reason,
    findings: ids(beliefsOn(promise.check)),
    probes: ids(probesOn(promise.check)),
    suspected: beliefsOn(promise.check).some((finding) => finding.status === "hypothesis"),
  })));
  load(probes, data.probes.map((probe) => ({
    ...probe,
    findings: ids(citing(probe.id)),
    // A probe of a whole reply learns only from its finding which field is at fault.
    parameter: probe.parameter ?? (citing(probe.id).length === 1 ? citing(probe.id)[0].parameter : null),
  })).reverse());
  load(findings, data.findings);
  drawSurroundings();
  if (first) follow();
  else draw();
}

function load(panel, items) {
  const text = (value) => (value && typeof value === "object" ? Object.values(value).map(text).join(" ") : value);
  panel.items = items
    .map((item) => ({ item, state: panel.state(item), drawn: JSON.stringify(item), text: text(item).toLowerCase() }))
    .sort((a, b) => panel.states.indexOf(a.state) - panel.states.indexOf(b.state));
}

function drawSurroundings() {
  document.title = `Skeptic: ${data.title}`;
  redraw(byId("title"), data.title, () => data.title);
  const run = `${data.target} · ${count(data.calls, "call")} in ${data.seconds.toFixed(1)} s`;
  redraw(byId("target"), run, () => run);
  const doubts = data.findings.filter(({ status }) => status === "doubtful").length;
  const totals = [
    ["findings", "confirmed", data.findings.filter(({ status }) => ["confirmed", "contested"].includes(status)).length],
    ...(doubts ? [["doubtful", "doubtful", doubts]] : []),
    ...["held", "untested"].map((verdict) =>
      [`promises ${verdict}`, verdict, data.promises.filter((promise) => promise.verdict === verdict).length]),
  ];
  redraw(byId("totals"), totals, () =>
    totals.map(([name, state, n]) => h("div", { "data-state": state }, h("dt", name), h("dd", n))));
  byId("trials").hidden = byId("to-trials").hidden = !data.trials;
  redraw(byId("trials"), data.trials, () => data.trials && trialCharts(data.trials));
  byId("notes").hidden = !data.notes.length;
  redraw(byId("notes"), data.notes, () =>
    [h("h2", "What to do next"), h("ul", data.notes.map((note) => h("li", words(note))))]);
}

function card(panel, { item, state, drawn }) {
  let node = panel.cards.get(item.id);
  if (!node) {
    node = h("details.card", { id: `card-${item.id}` }, h("summary"), h("div.body"));
    node.addEventListener("toggle", () => {
      panel.opened[node.open ? "add" : "delete"](item.id);
      node.drawBody();
    });
    panel.cards.set(item.id, node);
  }
  node.dataset.state = state;
  node.drawBody = () => node.open && redraw(node.lastChild, drawn, () => panel.body(item, loadRecord));
  redraw(node.firstChild, drawn, () => panel.summary(item, state));
  if (panel.opened.has(item.id)) node.open = true;
  node.drawBody();
  return node;
}

// Moves as few nodes as it can: moving one takes the keyboard focus from it.
function arrange(parent, nodes) {
  const active = document.activeElement, wanted = new Set(nodes);
  for (const child of [...parent.children]) if (!wanted.has(child)) child.remove();
  nodes.forEach((node, i) => parent.children[i] === node || parent.insertBefore(node, parent.children[i] ?? null));
  if (active !== document.activeElement && active.isConnected) active.focus({ preventScroll: true });
}

function drawFilters(panel, matching) {
  panel.buttons ??= new Map(["all", ...panel.states].map((state) => {
    const button = h("button", { type: "button" });
    button.onclick = () => {
      Object.assign(panel, { filter: state, limit: PAGE });
      draw();
    };
    return [state, button];
  }));
  arrange(panel.filters, [...panel.buttons].flatMap(([state, button]) => {
    const n = matching.filter((each) => state === "all" || each.state === state).length;
    button.setAttribute("aria-pressed", panel.filter === state);
    redraw(button, n, () => [state, " ", h("small", n)]);
    return n || state === "all" || panel.filter === state ? [button] : [];
  }));
}

function draw() {
  if (!data) return;
  const terms = byId("search").value.toLowerCase().split(/\s+/);
  for (const panel of panels) {
    const matching = panel.items.filter(({ item, text }) =>
      (!focused || panel === findings || item.findings.includes(focused)) &&
      terms.every((term) => text.includes(term) || spaced(text).includes(term)));
    drawFilters(panel, matching);
    const shown = matching.filter(({ state }) => panel.filter === "all" || state === panel.filter);
    const nodes = shown.filter(({ item }, i) => i < panel.limit || panel.opened.has(item.id)).map((e) => card(panel, e));
    if (nodes.length < shown.length) {
      panel.more ??= h("button.more", { type: "button" });
      panel.more.textContent = `Show more (${shown.length - nodes.length} left)`;
      panel.more.onclick = () => {
        panel.limit += PAGE;
        draw();
      };
      nodes.push(panel.more);
    }
    const nothing = panel.items.length ? "Nothing matches." : inlined ? "None." : "None so far.";
    arrange(panel.list, nodes.length ? nodes : [h("p.empty", nothing)]);
  }
  byId("focus").hidden = !focused;
  redraw(byId("focus"), focused, () =>
    ["Showing the promises and probes behind ", h("b", focused), ". ", h("a", { href: "#" }, "Show all (Esc)")]);
}

// #B3 opens a belief beside its evidence; #probe-004 opens a probe.
function follow() {
  if (!data) return;
  const named = ({ id }) => `#${encodeURIComponent(id)}`.toLowerCase() === location.hash.toLowerCase();
  const finding = data.findings.find(named), probe = data.probes.find(named);
  const keep = probe && data.findings.some(({ id, probes }) => id === focused && probes.includes(probe.id));
  focused = finding?.id ?? (keep ? focused : null);
  if (finding || probe) {
    byId("search").value = "";
    for (const panel of panels) panel.filter = "all";
    probes.opened.add(probe?.id ?? finding.settled_by);
  }
  if (finding) findings.opened.add(finding.id);
  if (finding) promises.items.filter(({ item }) => item.findings.includes(focused)).slice(0, 3)
    .forEach(({ item }) => promises.opened.add(item.id));
  draw();
  const node = (finding || probe) && byId(`card-${(finding ?? probe).id}`);
  if (node) node.parentNode.scrollTop += node.getBoundingClientRect().top - node.parentNode.getBoundingClientRect().top;
  node?.scrollIntoView({ block: "nearest" });
  node?.firstChild.focus({ preventScroll: true });
}

async function poll(version) {
  let state = "live", trouble = "";
  try {
    const reply = await (await fetch(`view?since=${encodeURIComponent(version)}`)).json();
    if (reply.view) receive(reply.view);
    if (reply.error) [state, trouble] = ["waiting", reply.error];
    version = reply.version;
  } catch (error) {
    state = "offline";
    if (!(error instanceof TypeError && /fetch|load/i.test(error.message))) console.error(error);
  }
  redraw(byId("live"), [state, trouble], () => [badge(state), " ", words(trouble)]);
  setTimeout(poll, state === "offline" ? 6 * POLL_MS : POLL_MS, version);
}

byId("search").oninput = draw;
byId("to-trials").onclick = () => byId("trials").focus();
byId("theme").onclick = () => {
  const root = document.documentElement.dataset;
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
};
addEventListener("hashchange", follow);
addEventListener("click", ({ target }) => target.hash && target.hash === location.hash && follow());
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  } else if (event.key === "Escape") {
    byId("search").value = "";
    if (location.hash) location.hash = "";
    else draw();
  } else if (event.target.tagName === "SUMMARY" && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    event.preventDefault();
    const node = event.target.parentNode;
    const next = event.key === "ArrowDown" ? node.nextSibling : node.previousSibling;
    (next?.querySelector("summary") ?? next)?.focus();
  }
});
if (inlined) receive(inlined);
else poll("");
