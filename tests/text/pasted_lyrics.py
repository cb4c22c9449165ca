"""Stanzas for the tests of pasted lyrics."""

from slmg_hf.song import Credit

ONE, TWO = "The rain came down\nWe sailed away", "The wind got up\nWe lost the day"
HOLD, STAY = "Hold on\nHold fast", "Stay near\nStay true"
WORDS = {"1": ONE, "2": TWO, "H": HOLD, "S": STAY}
ANN = [Credit("words", "Ann Lee")]

CHORDPRO = r"""# a note to self
{title: Paper Boat}
{lyricist: Ann Lee}
{define: G base-fret 1 frets 3 2 0 0 0 3}
{c: Chorus}
{start_of_chorus label="Chorus 1"}
[Em]Hold [*Rit.]on

Hold \
   <b>fast</b>
{end_of_chorus}
Music by Caf\u00e9 Lights
{sot}
e|--0--| pick it softly
{eot}
{comment Bridge}
Stay [riff]near
{soc: Chorus 2}
Stay true
{eoc}
{chorus}
{chorus: Chorus 1}
{new_song}
Another song"""


def lines_of(form):
    return tuple(line for letter in form for line in WORDS[letter].split("\n"))
