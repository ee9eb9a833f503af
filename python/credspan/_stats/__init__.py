"""The public statistics. Each checks its arguments, calls the core and labels the result."""
