class UserError(Exception):
    """A failure to report to the artist, in words that say what to do."""
