"""The one beam search: good fillings of any problem, with no proof."""
