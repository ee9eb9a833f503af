"""What users get back: `Interval`, `Region` and `Estimate`."""
