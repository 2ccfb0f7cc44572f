"""The lab for tests: `with running_lab(seed=3, lies=["page_cap"]) as lab: ...`. See docs/developing.md."""

from lab.process import Lab, running_lab

__all__ = ["Lab", "running_lab"]
