"""The tools that generate the manual's reference, and that build its site."""
