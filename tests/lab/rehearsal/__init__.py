"""Holds the rehearsal against real runs of scale.yml."""
