"""MOSAIC and the band chain: boards composed of exactly filled blocks."""
