"""From a turn to a reply: what the model reads, the tool loop and long inputs."""
