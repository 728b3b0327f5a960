"""Blackwood's backtracker: its schedules, tables and kernel."""
