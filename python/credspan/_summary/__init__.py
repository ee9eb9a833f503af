"""The tables: `summary` and `compare_groups`.

`findings` computes the numbers of draws, and `notes` says which rows cannot be trusted. Each table
is then a `contents.Contents`. `cells` rounds one row, `arrangement` chooses the rows and columns,
and `plain`, `markup`, `latex` and `export` write the forms that `forms.Table` offers.
"""

from credspan._summary.report import Summary, interval_texts, summary

__all__ = ["Summary", "interval_texts", "summary"]
