"""The use cases. This layer owns transactions."""
