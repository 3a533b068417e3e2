"""Getting daily numbers in, from services and from files."""
