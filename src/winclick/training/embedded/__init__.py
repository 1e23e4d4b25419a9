"""Everything that makes the embedded engine's weights. `pipeline` runs it in order."""
