"""A cloth's colour: its yarns, its prediction, what a lot's swatches teach, and the advice."""
