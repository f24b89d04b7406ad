"""Each signed-in user's latest searches."""
