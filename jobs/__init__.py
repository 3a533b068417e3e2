"""What runs unattended. Private: use ``tracker run`` or ``tracker daemon``."""
