"""Presets: the published strategies, as data, and the parts that only they switch on."""
