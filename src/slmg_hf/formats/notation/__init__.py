"""What MusicXML and ABC share: a written score, how it is sung, and how a song is laid out in bars.

A score is read as it is sung: one melody, with its repeats, jumps and verses written out. Of a chord it takes
the top note, and it skips grace notes and rhythm slashes. Times are written to 1/48 of a quarter note, so
quintuplets are not exact.

Verses that share a tune are stacked under one staff. Where they differ by a few notes, the engraved page has
cue notes. A MusicXML file has such verses written out, because programs ignore `time-only`, its one way to
give a note to one pass. ABC has the line once for each version, which abc2midi plays as it is sung, though it
takes no words from a second `w:` line.
"""
