"""A press or a loom on OPC UA. All but `options` needs the extra `opcua`."""
