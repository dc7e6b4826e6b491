"""The simulated press and loom on OPC UA. Everything here needs the extra `opcua`."""
