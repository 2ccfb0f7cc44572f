
// One card for each promise, probe and belief: a summary, and a body that is built when it is opened.

const address = (id) => `#${encodeURIComponent(id)}`;
const link = (id) => h("a", { href: address(id) }, id);
const links = (ids) => ids.map((id) => [link(id), " "]);
const facts = (pairs) =>
  h("dl.facts", pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]));
const place = ({ operation, parameter }) =>
  h("span.place", operation === "*" ? "every operation" : operation, parameter && [" ", h("b", parameter)]);
const line = (...parts) => h("span.line", parts);

// A promise that no probe has put into words. {} is its value.
const PROMISED = {
  exists: "It answers a valid call.",
  effective: "It has an effect.",
  maximum: "It is at most {}.",
  minimum: "It is at least {}.",
  clamped: "A larger value is lowered to {}.",
  max_length: "Its length is at most {}.",
  min_length: "Its length is at least {}.",
  default: "It defaults to {}.",
  enum: "It is one of {}.",
  values: "It is one of {}.",
  pattern: "It matches {}.",
  required: "It is required.",
  unique: "It is unique.",
  inclusive: "The bound itself is included.",
  exclusive: "The bound itself is left out.",
  case_insensitive: "Letter case does not matter.",
  case_sensitive: "Letter case matters.",
  match: "Text is matched as {}.",
  combine: "A row must match {} of the values.",
  unit: "Its unit is {}.",
  order: "Rows come in {} order.",
  rate_limit: "Calls are limited to {}.",
  expires: "It lasts {} seconds.",
  idempotent: "Repeating the call acts once.",
  consistent: "A write shows at once.",
  lag: "A write may take a while to show.",
  atomic: "All of it is saved, or none.",
  partial_update: "Fields that are left out keep their values.",
  replaces: "Fields that are left out are reset.",
  unknown_rejected: "An unknown name is refused.",
};

function stated({ type, value }) {
  const [before, after] = (Object.hasOwn(PROMISED, type) ? PROMISED[type] : capital(spaced(type))).split("{}");
  return [before, after && [h("code", (typeof value === "string" ? value : JSON.stringify(value)).slice(0, 80)), after]];
}

// A JSON pointer reads better as a trail of names.
function origin(source) {
  if (!source.startsWith("/")) return source;
  return source.slice(1).split("/").map((name) => name.replaceAll("~1", "/").replaceAll("~0", "~")).join(" › ");
}

const claimOf = (probe) => probe?.rivals.find(({ name }) => name === "docs")?.says;
const capital = (text) => text.charAt(0).toUpperCase() + text.slice(1);

const telling = ({ readings }) => readings.find(({ outcome }) => outcome === "differs") ?? readings.at(-1);

function unseen(rival, { readings }) {
  if (rival.ruled_out) return `Ruled out: ${rival.ruled_out}`;
  return !readings.length ? "no reading yet" : rival.name === "belief" ? "not ruled out" : "not seen";
}

const cited = ({ quote, source }) => [quote && h("q", quote), source && h("p.note", origin(source))];

function probeState(probe) {
  if (probe.invalidated) return "invalidated";
  const outcomes = probe.readings.map((reading) => reading.outcome);
  return ["differs", "holds", "inconclusive"].find((each) => outcomes.includes(each)) ?? "pending";
}

function exchanges(record) {
  if (!record) return h("p.note", words("This probe's calls are in the ledger. `skeptic show` prints them."));
  if (record.error) return h("p.note", words(record.error));
  if (!record.exchanges.length) return "";
  const total = record.readings[record.reading_shown].calls;
  const some = total > record.exchanges.length ? `${record.exchanges.length} of ` : "";
  return [
    h("h3", `Reading ${record.reading_shown + 1}: ${some}${count(total, "call")}`),
    record.exchanges.map((each, i, all) => h(
      "div.exchange",
      line(h("span.id", i + 1), h("span.place", each.operation, each.after > 0 && ` after ${each.after} s`),
        h("b", each.status ?? "no answer", each.rows !== null && `, ${count(each.rows, "row")}`),
        copyButton(() => each.request)),
      h("pre", each.request),
      each.fields.length > 0 && `${each.fields}` !== `${all[i - 1]?.fields}` &&
        h("p.note", `Fields: ${each.fields.join(", ")}`),
    )),
  ];
}

// Only a belief that stands may state its fault as a fact.
const TENSE = { hypothesis: "Suspected", retired: "No longer seen", refuted: "Ruled out" };
const tense = (finding) => (finding.charged_to ? "A symptom" : TENSE[finding.status]);
const tally = ({ sighted }) => sighted.length > 0 && `seen ${sighted.filter(Boolean).length} of ${sighted.length}`;

function contrast(finding) {
  const { difference, docs } = finding;
  const side = (state, name, text, verb, value) =>
    h("div", { "data-state": state }, h("small", name), h("p", words(text)), value && h("p", `${verb} `, h("code", value)));
  return h("div.contrast",
    side("expected", docs.assumed ? "A caller expects" : "The docs, as Skeptic reads them", docs.assumed || finding.expected, "Sent", difference?.sent),
    side(finding.status, tense(finding) ? "Seen at the time" : "What happens", finding.observed, "Got", difference?.got));
}

const asText = (finding) => [
  `${finding.id} (${finding.status}): ${finding.operation} ${finding.parameter ?? ""}`.trim(),
  `Docs: ${finding.claim}`,
  `Seen: ${finding.observed}`,
  finding.guard && `Do: ${finding.advice}`,
].filter(Boolean).map((text) => text.replace(UNSEEN, " ")).join("\n");

const CARDS = {
  promises: {
    states: ["broken", "doubtful", "anomaly", "held", "untested"],
    state: ({ verdict, doubtful, suspected }) =>
      (verdict === "broken" ? verdict : doubtful ? "doubtful" : suspected ? "anomaly" : verdict),
    summary: (promise, state) =>
      [line(h("span.grow", promise.claim ? words(promise.claim) : stated(promise)), badge(state)), line(place(promise))],
    body: (promise) => facts([
      [promise.verdict === "untested" ? "Why" : "Seen", promise.reason && words(capital(promise.reason))],
      ["Source", (promise.source || "implied") === "implied" ? "None: a caller would assume it" : origin(promise.source)],
      ["Beliefs", promise.findings.length && links(promise.findings)],
      ["Probes", promise.probes.length && links(promise.probes.slice(-12))],
    ]),
  },

  probes: {
    states: ["pending", "differs", "inconclusive", "holds", "invalidated"],
    state: probeState,
    summary: (probe, state) => [
      line(h("span.id", probe.id), h("span.grow", words(claimOf(probe) ?? capital(spaced(probe.template)))), badge(state)),
      line(place(probe)),
      h("span.gist", words(capital(telling(probe)?.summary ?? "No reading yet."))),
    ],
    body(probe, loadRecord) {
      const calls = h("div");
      loadRecord(probe.id).then((record) => fill(calls, {}, [exchanges(record)]));
      const seen = (readings) => [...new Set(readings.map((each) => each.summary))].map((text) => {
        const times = readings.filter((each) => each.summary === text).length;
        return h("p", words(capital(text)), times > 1 && h("small", ` ×${times}`));
      });
      const rivals = probe.rivals.map((rival) => {
        const won = probe.readings.filter((reading) => reading.winner === rival.name);
        return h(
          won.length ? "tr.won" : "tr",
          h("td", h("b", rival.name === "docs" && "If the docs are right: ", words(capital(rival.says))),
            h("p", words(capital(rival.predicts)))),
          h("td", won.length ? seen(won) : h("span.note", unseen(rival, probe))),
        );
      });
      const unclaimed = probe.readings.filter((reading) => !probe.rivals.some(({ name }) => name === reading.winner));
      if (unclaimed.length) rivals.push(h("tr", h("td", h("b", "None of these")), h("td", seen(unclaimed))));
      const matters = (row, i) => row.matches(".won") || (probe.rivals[i]?.name ?? "docs") === "docs" || !probe.readings.length;
      const others = rivals.filter((row, i) => !matters(row, i));
      return [
        table("rivals", ["Predicted", "Observed"], rivals.filter(matters)),
        calls,
        others.length > 0 && h("details.rest", h("summary", count(others.length, "other explanation")),
          table("rivals", ["Predicted", "Observed"], others)),
        facts([
          ["Invalid", probe.invalidated],
          ["Recorded", `${clock(probe.at)}, during ${probe.step}`],
          ["Beliefs", probe.findings.length && links(probe.findings)],
        ]),
      ];
    },
  },

  findings: {
    states: ["contested", "confirmed", "doubtful", "hypothesis", "retired", "refuted"],
    state: (finding) => finding.status,
    summary: (finding, state) => [
      line(h("span.id", finding.id), h("b.grow", tense(finding) && `${tense(finding)}: `, words(finding.title)), badge(state)),
      line(place(finding), h("span.tally", tally(finding))),
      h("span.gist", tense(finding) && "Seen at the time: ", words(finding.observed)),
    ],
    body: (finding) => [
      contrast(finding),
      facts([
        ["Do", finding.guard && words(finding.advice)],
        ["Docs", [words(finding.docs.said), cited(finding.docs)]],
        ["Doubt", finding.excuse && ["The docs may describe this, so nobody is accused.", cited(finding.excuse)]],
        ["Guard", finding.guard && h("code", finding.guard)],
        ...finding.objections.map((text) => ["Objection", h("q", text)]),
        ["Cause", finding.charged_to && ["explained by ", link(finding.charged_to)]],
        ["Calls", links(finding.probes.slice(-12))],
        ["When", finding.span && [...new Set(finding.span.map(clock))].join(" to ")],
      ]),
      h("h3", `Belief in the docs, by reading: now ${finding.p_docs_correct.toFixed(2)}`),
      posterior(finding),
      h("p.note", "It starts at 0.67 and follows the last six readings. It is not the chance that this finding is wrong."),
      h("p.actions", copyButton(() => asText(finding), "Copy as text"), copyButton(() => new URL(address(finding.id), location).href, "Copy link")),
    ],
  },
};
