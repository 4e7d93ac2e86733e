"""The study of the probe: conditions × seeds, a calibration sweep and hypotheses."""
