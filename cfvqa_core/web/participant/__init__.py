"""The participant's page and its routes."""
