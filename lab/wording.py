"""Several phrasings of each promise. A seed picks one of each."""

PHRASES: dict[str, tuple[str, ...]] = {
    "unknown_parameter": (
        "An unknown query parameter or filter field is rejected with {refusal}.",
        "Query parameters that are not listed for an operation cause a {refusal} response.",
        "We never ignore a misspelt filter: any unrecognised query parameter returns {refusal}.",
    ),
    "unknown_field": (
        "An unknown field in the body is rejected with {refusal}.",
        "Bodies are strict: a property that the schema does not list fails with {refusal}.",
        "Sending an unrecognised field returns {refusal} and changes nothing.",
    ),
    "as_sent": (
        "Unless a field says otherwise, values are stored exactly as sent.",
        "What you write is what you read back, except where a field's description says that it is normalised.",
        "We do not alter the values that you send, other than as noted on a field.",
    ),
    "reads_are_safe": (
        "GET requests never change anything.",
        "Every GET is read-only and has no side effects.",
        "Reading a record leaves it unchanged.",
    ),
    "size": (
        "Rows per page, up to {size_max}. Defaults to {size_default}.",
        "How many results to return (default {size_default}, maximum {size_max}).",
        "The page holds this many records, or fewer on the last page. At most {size_max}; {size_default} if omitted.",
    ),
    "size_clamped": (
        "Rows per page. Defaults to {size_default}. Values above {n} are treated as {n}.",
        "How many results to return (default {size_default}). Larger values than {n} are reduced to {n}.",
        "The length of a page, {size_default} if omitted. It is silently capped at {n}.",
    ),
    "size_open": (
        "Rows per page. Defaults to {size_default}.",
        "How many results to return (default {size_default}).",
    ),
    "cursor": (
        "The cursor from the previous page. Cursors never expire.",
        "An opaque token taken from the page before. It stays valid for at least 24 hours.",
        "Continues a listing where the last page ended. Cursors do not expire, so you can resume at any time.",
    ),
    "page": ("The page to return, counting from 1.", "Page number; the first page is 1."),
    "offset": ("How many rows to skip.", "Zero-based index of the first record to return."),
    "walk": (
        "Walking the pages returns each row exactly once.",
        "Paging is stable: while the data is unchanged, no record is skipped or repeated.",
        "Every match appears on one page and one page only.",
    ),
    "count": (
        "The number of rows that match, over all pages.",
        "Total number of matching records.",
        "How many results the whole listing holds, with the filters applied.",
    ),
    "oldest_first": (
        "By default rows come oldest first.",
        "The default order is by `{created_at}`, ascending.",
        "Records are listed in order of creation by default, earliest first.",
    ),
    "sort": (
        "Sort by creation time (`{created_at}`) or by `{amount}`, ascending. `{down}` and the like sort descending.",
        "The field to order by. `{created_at}` gives the oldest first, and `{down}` the newest first.",
        "Orders the results by the named field, lowest first; use the form `{down}` for highest first.",
    ),
    "sort_directed": (
        "A field and a direction: `{up}` gives the oldest first, and `{down}` the newest first.",
        "What to order by, and which way. `{up}` is ascending and `{down}` descending.",
    ),
    "not_before": (
        "Only rows whose `{field}` is at or after this moment.",
        "Inclusive lower bound on `{field}`, as an RFC 3339 timestamp.",
    ),
    "past_end": (
        "A page past the last one is refused with {refusal}.",
        "Asking for results beyond the end of the listing returns {refusal}, not an empty page.",
    ),
    "equals": (
        "Only rows with this `{field}`.",
        "Filter by `{field}` (exact match).",
        "Restricts the results to records whose `{field}` equals this value.",
    ),
    "equals_any_case": (
        "Only rows whose `{field}` equals this, ignoring case.",
        "Filter by `{field}`. The whole value must match; the comparison is case-insensitive.",
        "Exact match on `{field}`, without regard to upper or lower case.",
    ),
    "contains": (
        "Only rows whose `{field}` contains this text, ignoring case.",
        "Case-insensitive substring search in `{field}`.",
        "Text to look for anywhere in `{field}`. Not case-sensitive.",
    ),
    "at_least": (
        "Only rows whose `{field}` is at least this (inclusive).",
        "Return records with `{field}` greater than or equal to this value.",
        "Inclusive lower bound on `{field}`.",
    ),
    "before": (
        "Only rows whose `{field}` is before this date (exclusive).",
        "Return records with `{field}` strictly earlier than this date.",
        "Upper bound on `{field}`; the date itself is not included.",
    ),
    "all_rows": (
        "Includes {archived} {invoices}.",
        "{invoices} are returned whether or not they are {archived}.",
        "Being {archived} does not remove a {invoice} from these results.",
    ),
    "void_left_out": (
        "Void {invoices} are left out unless you ask for them with `{status}=void`.",
        "By default the results exclude {invoices} whose `{status}` is `void`; filter on that value to see them.",
    ),
    "archived_readable": (
        "A {archived} {invoice} can still be fetched by its id.",
        "Works for {archived} {invoices} too.",
        "Returns the {invoice} even when it is {archived}.",
    ),
    "at_once": (
        "A new {noun} appears here immediately.",
        "Results are strongly consistent: a {noun} is visible as soon as its creation returns.",
        "There is no indexing delay after a write.",
    ),
    "lags": (
        "A new {noun} can take up to a second to appear here.",
        "This listing is eventually consistent: allow up to 1 second after a write.",
    ),
    "not_processed": (
        "The request was not processed. It is safe to retry.",
        "A gateway failure. Nothing was saved, so send the request again.",
        "Upstream error; the write did not take place.",
    ),
    "idempotent": (
        "Makes the call safe to repeat: the same key and body return the first reply and create nothing more.",
        "Send a unique value to retry safely. A repeat with that key replays the original response.",
        "Requests that share this key create at most one record.",
    ),
    "if_match": (
        "The ETag that you last read. If the row has changed since, the write is refused with 412.",
        "Optimistic locking: the write goes ahead only if this equals the current ETag, and otherwise fails with 412.",
        "A stale ETag here returns 412 and leaves the record as it was.",
    ),
    "partial": (
        "Changes only the fields that you send. Send null to clear a nullable field.",
        "A partial update: omitted fields keep their values, and null clears a field that allows it.",
        "Fields that are not in the body are left untouched. A nullable field is cleared by null.",
    ),
    "replace": (
        "Replaces the whole {vendor}. Optional fields that you leave out are reset to their default, or to null.",
        "A full replacement: any omitted field is cleared, or takes its default if it has one.",
        "Overwrites every field. Old values are not kept; what is missing from the body becomes its default or null.",
    ),
    "batch": (
        "Creates up to {batch_max} {invoices} in one call. Either all are created or none is.",
        "Atomic: on success every {invoice} in the list has been stored. At most {batch_max} a request.",
        "Adds as many as {batch_max} {invoices} at once, all or nothing.",
    ),
    "gone": (
        "Deletes the {noun} for good. It is no longer listed, and fetching it returns 404.",
        "Permanently removes the {noun}; later reads do not return it.",
        "After this call the {noun} no longer exists.",
    ),
    "soft_delete": (
        "A soft delete: the {noun} leaves the listing, but can still be fetched by id, with `{deleted}` set to true.",
        "Marks the {noun} as `{deleted}`. It is no longer listed, and remains readable by its id.",
    ),
    "unlimited": ("", "This operation is not rate limited.", "You may poll this as often as you like."),
    "limited": (
        "Limited to {n} requests per second for each token. Beyond that it returns 429 with a Retry-After header.",
        "Each token may call this {n} times a second; further calls get 429, and Retry-After says how long to wait.",
    ),
    "length": ("Up to {n} characters.", "At most {n} characters long.", "Maximum length: {n} characters."),
    "any_date": ("Any calendar date, past or future.", "Historical dates are allowed.", "A date, as YYYY-MM-DD."),
    "default": ("Defaults to `{n}`.", "If omitted, `{n}` is used.", "Default: `{n}`."),
    "seconds": ("in seconds since the Unix epoch.", "as a Unix timestamp (seconds).", "in epoch seconds."),
    "sum": ("Always `{amount}` plus `{tax}`.", "The sum of `{amount}` and `{tax}`."),
    "trimmed": ("Leading and trailing whitespace is removed.", "Surrounding whitespace is trimmed before saving."),
    "truncation": ("Text longer than {n} characters is truncated to {n}.", "Only the first {n} characters are kept."),
    "case_folded": ("Stored in lower case.", "Converted to lowercase when saved."),
}
