"""The lab's answer key and its scorer. Not shipped, and never imported by the product or the lab."""

from answer_key.entries import key

__all__ = ["key"]
