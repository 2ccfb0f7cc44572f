"""`skeptic ui`: the page of report.html, live."""
