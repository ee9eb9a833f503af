//! Highest-density regions and modes of one parameter.
