"""Connections to conference systems: following them, and writing results back."""
