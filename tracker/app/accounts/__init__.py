"""Who may reach a served folder. Its clock is the real one, whatever day a site simulates."""
