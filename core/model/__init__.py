"""The things that the product talks about: curves, surfaces, cases and cohorts."""
