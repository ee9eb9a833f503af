//! Numeric tables in delimited text.
