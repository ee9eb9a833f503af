//! Regions for several parameters at once, and bands for curves.
