"""The engine that runs on any CPU: detect, read, embed, link, rank."""
