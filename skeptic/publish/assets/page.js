
// State, filters and polling. A card is redrawn only when it changed, so a live page keeps its focus and scroll.

const PAGE = 100, POLL_MS = 500;
const byId = (id) => document.getElementById(id);
const inlined = JSON.parse(byId("data").textContent);
const panels = Object.keys(CARDS).map((name) => ({
  name, ...CARDS[name], filter: "all", limit: PAGE, items: [], cards: new Map(), opened: new Set(),
  list: byId(name).querySelector(".list"), filters: byId(name).querySelector(".filters"),
}));
const [promises, probes, findings] = panels;
let data = null, focused = null, lost = null, operations = new Set();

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
  operations = new Set(GROUP_NAMES.flatMap((name) => data.coverage[name]).map((each) => each.toLowerCase()));
  drawSurroundings();
  if (first || lost) follow(!first);
  else draw();
}

function load(panel, items) {
  panel.items = items
    .map((item) => ({ item, state: panel.state(item), drawn: JSON.stringify(item), text: searchable(item) }))
    .sort((a, b) => panel.states.indexOf(a.state) - panel.states.indexOf(b.state));
}

function drawSurroundings() {
  document.title = `Skeptic: ${data.title}`;
  redraw(byId("title"), data.title, () => data.title);
  document.querySelector("main").hidden = false;
  const run = [data.run.at && clock(data.run.at), data.target, `${count(data.calls, "call")} in ${Math.round(data.seconds)} s`];
  redraw(byId("target"), run, () => run.filter(Boolean).join(" · "));
  const { causes, coverage } = data;
  redraw(byId("verdict"), [coverage, data.run.state, causes.length, suspected(data)], () => verdict(data));
  redraw(byId("worst"), causes[0] ? [causes[0], data.findings.find(({ id }) => id === causes[0].findings[0])]
    : [!coverage.share, data.findings], () => worst(data));
  byId("worst").dataset.state = causes.length ? "confirmed" : "none";
  redraw(byId("operations"), [GROUP_NAMES.map((name) => coverage[name]), causes], () => operationGroups(data, searchFor));
  byId("causes").hidden = causes.length < 2;
  redraw(byId("causes"), causes, () => otherCauses(data));
  byId("trials").hidden = byId("to-trials").hidden = !data.trials;
  redraw(byId("trials"), data.trials, () => data.trials && trialCharts(data.trials));
  const notes = data.notes.filter((note) => !data.run.why || !note.includes(data.run.why));
  byId("notes").hidden = !notes.length;
  redraw(byId("notes"), notes, () =>
    [h("h2", "Notes and next steps"), some(notes, 3, (note) => h("p.step", words(note)), "note")]);
}

function drawState({ state, why }) {
  redraw(byId("live"), state, () => badge(state));
  Object.assign(byId("trouble"), { hidden: !why }).dataset.state = state;
  redraw(byId("trouble"), why, () => words(/^\w+ /.test(why) ? capital(why) : why));
}

function card(panel, { item, state, drawn }) {
  let node = panel.cards.get(item.id);
  if (!node) {
    node = h("details.card", { id: `card-${item.id}` }, h("summary"), h("div.body"));
    node.addEventListener("toggle", () => {
      panel.opened[node.open ? "add" : "delete"](item.id);
      node.drawBody();
    });
    if (panel === findings) node.firstChild.onclick = (event) => toggleFinding(event, item.id, !node.open);
    panel.cards.set(item.id, node);
  }
  node.dataset.state = state;
  node.drawBody = () => node.open && redraw(node.lastChild, drawn, () => panel.body(item, loadRecord));
  redraw(node.firstChild, drawn, () => panel.summary(item, state));
  if (panel.opened.has(item.id)) node.open = true;
  node.drawBody();
  return node;
}

// Opening a finding shows its evidence and changes the address; the card stays where it was clicked.
function toggleFinding(event, id, open) {
  event.preventDefault();
  findings.opened[open ? "add" : "delete"](id);
  findings.cards.get(id).open = open;
  if (open) history.pushState(null, "", address(id));
  if (open) focusOn(data.findings.find((each) => each.id === id));
  else if (id === focused) unfocus();
  draw();
}

function focusOn(finding) {
  [focused, lost] = [finding.id, null];
  probes.filter = promises.filter = "all";
  findings.opened.add(finding.id);
  probes.opened.add(finding.settled_by);
  promises.items.filter(({ item }) => item.findings.includes(focused)).slice(0, 3)
    .forEach(({ item }) => promises.opened.add(item.id));
}

function unfocus() {
  focused = lost = null;
  if (location.hash) history.pushState(null, "", location.href.split("#")[0]);
}

function searchFor(text) {
  byId("search").value = text;
  unfocus();
  for (const panel of panels) panel.filter = "all";
  draw();
  byId("evidence").scrollIntoView();
  byId("search").focus({ preventScroll: true });
}

// Each list is one Tab stop, with arrows inside it, so that no panel is hundreds of presses away.
function rove(list, current) {
  const summaries = [...list.querySelectorAll(".card > summary")];
  const stop = [current, summaries.find((each) => each.getAttribute("tabindex") === "0")].find((each) => summaries.includes(each));
  for (const each of summaries) each.tabIndex = each === (stop ?? summaries[0]) ? 0 : -1;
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
  const matches = matcher(byId("search").value, operations);
  for (const panel of panels) {
    const matching = panel.items.filter((each) =>
      (focused && panel !== findings ? each.item.findings.includes(focused) : matches(each)));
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
    rove(panel.list, document.activeElement);
  }
  redraw(byId("focus"), [focused, lost], () => {
    const all = h("button.copy", { type: "button" }, "Show all (Esc)");
    all.onclick = () => searchFor("");
    if (lost) return ["Nothing here is called ", h("b", lost.slice(0, 60)), ". The link may be to another run. ", all];
    return focused && ["Showing only the probes and promises behind ", h("b", focused), ". ", all];
  });
}

// #B3 opens a belief beside its evidence; #probe-004 opens a probe. A link may name what a live run has yet to find.
function follow(isRetry = false) {
  if (!data) return;
  const named = ({ id }) => address(id).toLowerCase() === location.hash.toLowerCase();
  const finding = data.findings.find(named), probe = data.probes.find(named);
  const keep = probe && data.findings.some(({ id, probes }) => id === focused && probes.includes(probe.id));
  focused = keep ? focused : null;
  lost = finding || probe ? null : location.hash.slice(1);
  if (finding || probe) {
    byId("search").value = "";
    for (const panel of panels) panel.filter = "all";
  }
  if (finding) focusOn(finding);
  if (probe) probes.opened.add(probe.id);
  draw();
  if (location.hash && !(lost && isRetry)) byId("evidence").scrollIntoView();
  const node = (finding || probe) && byId(`card-${(finding ?? probe).id}`);
  if (node) node.parentNode.scrollTop += node.getBoundingClientRect().top - node.parentNode.getBoundingClientRect().top;
  node?.firstChild.scrollIntoView({ block: "nearest" });
  if (probe) node.scrollIntoView({ block: "nearest" });
  node?.firstChild.focus({ preventScroll: true });
}

async function poll(version) {
  let run;
  try {
    const reply = await (await fetch(`view?since=${encodeURIComponent(version)}`)).json();
    if (reply.view) receive(reply.view);
    run = reply.error ? { state: "waiting", why: reply.error } : data.run;
    version = reply.version;
  } catch (error) {
    run = { state: "offline", why: "`skeptic ui` has stopped, so this page no longer follows the run." };
    if (!(error instanceof TypeError && /fetch|load/i.test(error.message))) console.error(error);
  }
  drawState(run);
  setTimeout(poll, run.state === "offline" ? 6 * POLL_MS : POLL_MS, version);
}

// A browser may deny storage, as it does to a sandboxed preview. The theme then lasts until the page is closed.
function stored(use) {
  try {
    return use(localStorage);
  } catch {
    return null;
  }
}

const root = document.documentElement.dataset;
root.theme = stored((storage) => storage.getItem("skeptic-theme")) ?? "";
byId("search").oninput = () => {
  unfocus();
  draw();
};
byId("to-evidence").onclick = () => {
  byId("evidence").scrollIntoView();
  (findings.list.querySelector('[tabindex="0"]') ?? byId("search")).focus({ preventScroll: true });
};
byId("to-trials").onclick = () => byId("trials").focus();
byId("theme").onclick = () => {
  const dark = root.theme ? root.theme === "dark" : matchMedia("(prefers-color-scheme: dark)").matches;
  root.theme = dark ? "light" : "dark";
  stored((storage) => storage.setItem("skeptic-theme", root.theme));
};
for (const { list } of panels) list.addEventListener("focusin", ({ target }) => rove(list, target));
addEventListener("hashchange", () => follow());
addEventListener("click", ({ target }) => location.hash && target.closest("a")?.hash === location.hash && follow());
addEventListener("keydown", (event) => {
  if (event.key === "/" && event.target !== byId("search")) {
    event.preventDefault();
    byId("search").focus();
  } else if (event.key === "Escape") {
    byId("search").value = "";
    unfocus();
    draw();
  } else if (event.target.matches(".card > summary") && ["ArrowDown", "ArrowUp"].includes(event.key)) {
    event.preventDefault();
    const node = event.target.parentNode;
    const next = event.key === "ArrowDown" ? node.nextSibling : node.previousSibling;
    (next?.querySelector("summary") ?? next)?.focus();
  }
});
if (inlined) {
  drawState(inlined.run);
  receive(inlined);
} else poll("");
