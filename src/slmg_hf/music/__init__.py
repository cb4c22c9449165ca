"""Keys, chords, rhythm and styles, and a song's lines."""
