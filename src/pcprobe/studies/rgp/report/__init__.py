"""From the study's tables to verdicts, figures and a report. Nothing here runs a sampler."""
