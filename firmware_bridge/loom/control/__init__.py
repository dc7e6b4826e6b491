"""From events to decisions: state, the weaver's commands and the guard."""
