"""The server: starting it, its routes, and who may ask for what."""
