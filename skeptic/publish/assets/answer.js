// The first screen: how the run stands, how much was tested, what is unsafe, what is worst and what to do.

const GROUPS = {
  unsafe: "do not behave as documented",
  fine: "no harm found in what was tested",
  untested: "nothing is known",
};
const GROUP_NAMES = Object.keys(GROUPS);

// The first few, and the rest on request.
function some(items, first, draw, noun) {
  if (items.length <= first + 1) return items.map(draw);
  return [items.slice(0, first).map(draw),
    h("details.rest", h("summary", count(items.length - first, `more ${noun}`)), items.slice(first).map(draw))];
}

const suspected = ({ findings }) => findings.filter(({ status }) => status === "hypothesis").length;

function headline({ coverage, causes, run, findings }) {
  const unsafe = coverage.unsafe.length, isWhole = run.state === "finished" && !suspected({ findings });
  const all = count(coverage.operations, "operation");
  if (unsafe) return `${unsafe} of ${all} ${unsafe === 1 ? "is" : "are"} unsafe to use as documented`;
  if (!coverage.share && !causes.length) return run.state === "running" ? "Nothing is tested yet" : "Nothing was tested";
  return `Nothing unsafe found${isWhole ? "" : " so far"} in ${coverage.fine.length} of ${all}`;
}

function verdict(data) {
  const { coverage } = data, left = coverage.described - coverage.operations, unsettled = suspected(data);
  return [
    h("h2", headline(data)),
    h("p.lede", "Skeptic called this API to test whether it does what its documentation says."),
    h("p.coverage", h("b", `${Math.round(100 * coverage.share)}% tested`),
      `: ${coverage.tested.toLocaleString("en")} of ${count(coverage.promises, "promise")}, `,
      `reaching ${coverage.reached} of ${count(coverage.operations, "operation")}.`,
      left > 0 && ` The run left out ${count(left, "other operation")}.`,
      coverage.dismissed > 0 && ` ${count(coverage.dismissed, "finding")} dismissed as known.`,
      unsettled > 0 && ` ${count(unsettled, "suspected fault")} not yet settled.`),
  ];
}

function where({ operations, parameters }) {
  const few = (names, noun) => names.slice(0, 2).join(", ") + (names.length > 2 ? ` and ${count(names.length - 2, `more ${noun}`)}` : "");
  return h("p.place", few(operations.map((each) => (each === "*" ? "every operation" : each)), "operation"),
    parameters.length > 0 && [" · ", h("b", few(parameters, "field"))]);
}

function worst({ causes: [cause], findings, coverage }) {
  if (!cause) {
    const doubts = findings.filter(({ status }) => status === "doubtful").length;
    return [h("h2", "No confirmed finding"), h("p", coverage.share ? "What was not tested may still differ from the docs. " : "That is no all-clear. ",
      doubts > 0 && `${count(doubts, "doubtful finding")} below may be described by the docs.`)];
  }
  const finding = findings.find(({ id }) => id === cause.findings[0]);
  return [
    h("p.kicker", "The worst"),
    h("h2", words(cause.title)),
    where(cause),
    contrast(finding),
    h("p.advice", h("b", "What to do: "), words(cause.advice)),
    h("p.actions", h("a", { href: address(finding.id) }, `See the evidence for ${finding.id}`), h("span.tally", tally(finding))),
  ];
}

function otherCauses({ causes: [, ...causes] }) {
  const titled = (cause) => h("a", { href: address(cause.findings[0]) }, words(cause.title));
  const conventions = causes.filter((each) => each.convention), faults = causes.filter((each) => !each.convention);
  return [
    faults.length > 0 && h("h2", `${count(faults.length, "more cause")} `, h("small", "most harmful first")),
    some(faults, 6, (cause) => h("div.cause", titled(cause), where(cause), h("p", words(cause.advice))), "cause"),
    conventions.length > 0 && h("h2", "Habits of the whole API"),
    conventions.map((cause) => h("div.cause", h("p", titled(cause), " ", h("small", count(cause.operations.length, "operation"))))),
  ];
}

function operationGroups({ coverage, causes }, search) {
  const row = (operation) => {
    const button = h("button.operation", { type: "button" }, h("span.place", operation));
    const n = causes.filter((cause) => !cause.convention && cause.operations.includes(operation)).length;
    button.onclick = () => search(operation);
    return fill(button, {}, [n > 0 && h("small", count(n, "cause"))]);
  };
  const heading = (name) => [h("b", `${coverage[name].length} ${name}`), " ", h("small", GROUPS[name])];
  return [
    shareBar(Object.fromEntries(GROUP_NAMES.map((name) => [name, coverage[name].length]))),
    GROUP_NAMES.map((name) => (name === "unsafe" || !coverage[name].length
      ? h("div.group", { "data-state": coverage[name].length ? name : "none" }, h("p", heading(name)), some(coverage[name], 8, row, "operation"))
      : h("details.group", { "data-state": name }, h("summary", heading(name)), coverage[name].map(row)))),
  ];
}
