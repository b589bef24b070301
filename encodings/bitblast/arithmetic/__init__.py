"""The gates of each family of formats. `bitblast.gates` is the way in."""
