"""The workflows that ship with phasegate. They are written on the public API, as a user's own workflow would be."""
