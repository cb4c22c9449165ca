"""Keys, chords and rhythm."""
