"""One report record, its renderings and its delivery."""
