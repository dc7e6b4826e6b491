"""A press job's report: its figures, its pass or fail, its sections and its data files."""
