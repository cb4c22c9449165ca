"""Training the chord model."""
