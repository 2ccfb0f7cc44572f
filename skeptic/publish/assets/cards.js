
// One card for each promise, probe and belief: a summary, and a body that is built when it is opened.

const link = (id) => h("a", { href: `#${encodeURIComponent(id)}` }, id);
const links = (ids) => ids.map((id) => [link(id), " "]);
const facts = (pairs) =>
  h("dl.facts", pairs.filter(([, value]) => value).map(([name, value]) => [h("dt", name), h("dd", value)]));
const place = ({ operation, parameter }) =>
  h("span.place", operation === "*" ? "every operation" : operation, parameter && [" ", h("b", parameter)]);
const line = (...parts) => h("span.line", parts);

function stated({ type, value }) {
  return [capital(spaced(type)), value !== null && value !== true && [" ", h("code", JSON.stringify(value).slice(0, 80))]];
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
      line(h("span.grow", each.label),
        h("b", each.status ?? "no answer", each.rows !== null && `, ${count(each.rows, "row")}`)),
      h("pre", each.request),
      each.fields.length > 0 && `${each.fields}` !== `${all[i - 1]?.fields}` &&
        h("p.note", `Fields: ${each.fields.join(", ")}`),
    )),
  ];
}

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
      line(h("span.id", probe.id), h("span.grow", spaced(probe.template)), badge(state)),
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
          h("td", h("b", spaced(rival.name)), rival.name === "docs" && h("small", " in Skeptic's words"),
            rival.says !== spaced(rival.name) && h("p.note", words(rival.says)),
            h("p", words(capital(rival.predicts)))),
          h("td", won.length ? seen(won) : h("span.note", unseen(rival, probe))),
        );
      });
      const unclaimed = probe.readings.filter((reading) => !probe.rivals.some(({ name }) => name === reading.winner));
      if (unclaimed.length) rivals.push(h("tr", h("td", h("b", "no rival")), h("td", seen(unclaimed))));
      return [
        table("rivals", ["Predicted", "Observed"], rivals),
        facts([
          ["Invalid", probe.invalidated],
          ["Recorded", `${clock(probe.at)}, during ${probe.step}`],
          ["Beliefs", probe.findings.length && links(probe.findings)],
        ]),
        calls,
      ];
    },
  },

  findings: {
    states: ["contested", "confirmed", "doubtful", "hypothesis", "retired", "refuted"],
    state: (finding) => finding.status,
    summary: (finding, state) => [
      line(h("span.id", finding.id), h("b.grow", spaced(finding.kind)), badge(state)),
      line(place(finding), posterior(finding, false), h("span.p", finding.p_docs_correct.toFixed(2))),
      h("span.gist", words(finding.observed)),
    ],
    body: (finding) => [
      facts([
        ["Docs", [words(finding.docs.said), cited(finding.docs)]],
        [finding.docs.assumed ? "Assumed" : "Read as", words(finding.docs.assumed || finding.expected)],
        ["Really", words(finding.observed)],
        ["Doubt", finding.excuse && ["The docs may describe this, so nobody is accused.", cited(finding.excuse)]],
        ["Do", finding.guard && words(finding.advice)],
        ["Guard", finding.guard && h("code", finding.guard)],
        ...finding.objections.map((text) => ["Objection", h("q", text)]),
        ["Cause", finding.charged_to && ["explained by ", link(finding.charged_to)]],
        ["Basis", finding.basis],
        ["Probes", links(finding.probes.slice(-12))],
      ]),
      h("h3", "Chance that the docs are right, by reading"),
      posterior(finding, true),
      finding.span && h("p.note", finding.span.map(clock).join(" to ")),
      h("a.action", { href: `#${encodeURIComponent(finding.id)}` }, `Show only the evidence for ${finding.id}`),
    ],
  },
};
