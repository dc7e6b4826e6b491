"""The controller's mathematics for one inking unit: its model, filter and planner."""
