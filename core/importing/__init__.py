"""From files to visits and cohorts: pairing, frames, placing and checks."""
