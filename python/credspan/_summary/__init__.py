"""Summaries. `findings` computes one, `notes` judges it and `table` rounds it; the rest print."""

from credspan._summary.report import Summary, summary

__all__ = ["Summary", "summary"]
