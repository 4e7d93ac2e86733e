"""The study's measurements. Each module's `run` maps a replicate's number and JSON settings to a table."""
