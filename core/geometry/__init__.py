"""Mathematics of curves and surfaces in the patient frame."""
