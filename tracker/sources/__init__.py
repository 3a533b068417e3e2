"""Where daily numbers come from: one module per service, and ``files`` for imports.

To add a service, write a module with a ``SourceSettings`` and a ``Source``, and list it in ``registry``.
Reading the config loads that module, so it imports heavy libraries only where it fetches.
"""
