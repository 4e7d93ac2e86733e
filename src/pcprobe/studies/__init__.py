"""What a study is: its settings, its registered plan and its jobs."""
