"""The server: access, routes, browser components and shared widgets."""
