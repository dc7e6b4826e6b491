"""The station's permanent record: writing it, reading it, pruning it and replaying it."""
