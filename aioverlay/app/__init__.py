"""Settings, bundles, history and assembly. Nothing here knows of a terminal."""
