"""What users pass: options, levels and arrays, each checked in one place."""
