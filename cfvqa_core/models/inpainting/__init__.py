"""Inpainters: each replaces a region with what might lie behind it."""
