"""What MusicXML and ABC share: a written score, how it is sung, and how a song is laid out in bars."""
