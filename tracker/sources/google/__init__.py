"""Search Console and Google Analytics, and the credentials that open them."""
