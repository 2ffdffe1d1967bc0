"""The conversation and its vocabulary. Nothing here touches a device, the network or a model."""
