"""`summary` and its table.

`findings` computes the numbers, `notes` says which rows cannot be trusted, and `cells` rounds the
numbers to text. `plain`, `markup`, `latex` and `export` each write some of the output formats.
"""

from credspan._summary.report import Summary, summary

__all__ = ["Summary", "summary"]
