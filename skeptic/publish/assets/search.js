// What a search matches. An id or an operation means just that one; anything else is words to be found.

const OPERATION = /^(?:get|put|post|patch|delete|head|options) \S+/;

// The words that a reader can see on a card.
function searchable(item) {
  const text = (value) => (Array.isArray(value) ? value.map(text).join(" ") : value ?? "");
  const { id, operation, parameter, title, kind, type, observed, advice, claim, reason, readings = [] } = item;
  const own = id.startsWith("promise-") ? "" : id, tested = item.rivals && claimOf(item);
  return text([own, operation, parameter, title, kind, type, observed, advice, claim, reason, tested, PROMISED[type],
    readings.map((each) => each.summary)]).toLowerCase();
}

function matcher(typed, operations) {
  const query = typed.trim().toLowerCase().replace(/\s+/g, " ");
  if (/^([bh]|probe-)\d+$/.test(query)) {
    return ({ item }) => [item.id, ...(item.findings ?? []), ...(item.probes ?? [])].some((id) => id.toLowerCase() === query);
  }
  const named = operations.has(query) ? query : query.match(OPERATION)?.[0] ?? "";
  const terms = query.slice(named.length).split(" ");
  const isAt = (operation) => (operations.has(named) ? operation === named : operation.startsWith(named));
  return ({ item, text }) =>
    isAt(item.operation.toLowerCase()) && terms.every((term) => text.includes(term) || spaced(text).includes(term));
}
