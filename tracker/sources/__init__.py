"""Where daily numbers come from: one module per service, and ``files`` for imports."""
