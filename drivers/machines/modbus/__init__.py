"""A press or a loom on Modbus TCP or RTU."""
