"""The `winclick` command."""
