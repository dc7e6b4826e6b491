"""What a press station learns from its own journal."""
