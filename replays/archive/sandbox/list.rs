// Written by scripts/archive.
&[
]
