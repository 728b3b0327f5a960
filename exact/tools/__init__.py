"""Small exact tools that look at boards: `diff`, `moves` and `domains`."""
