"""What tracks mean for the zones of a site."""
