"""Surface topography: the landmarks, measures and maps of one standing back."""
