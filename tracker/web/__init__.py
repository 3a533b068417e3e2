"""The web app: one more front end of ``app``. Private: use ``tracker serve``."""
