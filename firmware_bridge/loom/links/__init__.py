"""The loop's ends of the dobby, the PLC, the instrument and the stock file."""
