"""The cash report: a job for `skeptic ab`, with two executors and a checker. See docs/side-tools.md."""
